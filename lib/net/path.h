/* SPDX-License-Identifier: BSD-3-Clause */
/* The way to one peer or group. */
#ifndef UROCE_NET_PATH_H
#define UROCE_NET_PATH_H

#include "net/net.h"

#include <stdalign.h>
#include <uroce/qp.h>

enum {
	/* Enough for Ethernet with a VLAN tag, IP and UDP, rounded up to whole vectors. */
	PATH_IPV4_TEMPLATE_SIZE = 48,
	PATH_TEMPLATE_SIZE = 80,
};

struct path {
	struct neighbour *next_hop; /* NULL: the path is closed */
	struct uroce_gid destination;
	uint8_t header_length;
	bool is_ipv6;
	bool is_local;	 /* this device receives what is sent: its own address, or a group */
	bool is_remote;	 /* the link does */
	uint16_t ip_sum; /* of the template's IPv4 header */
	/* Ethernet to UDP with lengths of 0, at the array's end so that copies have a fixed size.
	 */
	alignas(2) uint8_t template[PATH_TEMPLATE_SIZE];
};

/* `flow` picks the UDP source port, unless there is a flow label. Records why it fails. */
int path_open(struct path *path, struct net *net, const struct uroce_ah_attr *attr, uint32_t flow);
void path_close(struct path *path);
void path_set_traffic_class(struct path *path, uint8_t traffic_class);

/* Whether packets can be framed for it now. Has the neighbour asked for if it is unknown or old. */
static inline bool
path_use(const struct path *path, struct net *net)
{
	struct neighbour *next_hop = path->next_hop;

	if (unlikely(!next_hop->is_resolved || next_hop->stale_at_ns <= net->now_ns))
		neighbour_doubt(&net->neighbours, next_hop, net->now_ns);
	return next_hop->is_resolved;
}

/* framing.c: completes the outbox's new packets to frames, ICRC included. */
void path_frame_all(struct outbox *outbox);

#endif
