/* SPDX-License-Identifier: BSD-3-Clause */
/* The way to one peer, and the framing of packets that take it. */
#ifndef UROCE_NET_PATH_H
#define UROCE_NET_PATH_H

#include "net/net.h"

#include <stdalign.h>
#include <uroce/qp.h>

enum {
	PATH_TEMPLATE_SIZE = 48
};

struct path {
	/* Ethernet to UDP with lengths of 0, at the array's end so that copies have a fixed size.
	 */
	alignas(2) uint8_t template[PATH_TEMPLATE_SIZE];
	uint8_t header_length;
	uint16_t ip_sum;	    /* of the template's IP header */
	struct neighbour *next_hop; /* NULL: the path is closed */
	struct uroce_gid destination;
};

/* `flow` picks the UDP source port, unless there is a flow label. Records why it fails. */
int path_open(struct path *path, struct net *net, const struct uroce_ah_attr *attr, uint32_t flow);
void path_close(struct path *path);

static inline bool
path_is_ready(const struct path *path)
{
	return path->next_hop->is_resolved;
}

/* Turns the outbox's packets into frames, ICRC included. */
void path_frame_all(struct outbox *outbox);

#endif
