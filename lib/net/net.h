/* SPDX-License-Identifier: BSD-3-Clause */
/* A pipeline's presence on the Ethernet. */
#ifndef UROCE_NET_NET_H
#define UROCE_NET_NET_H

#include "net/group.h"
#include "net/neighbour.h"
#include "net/outbox.h"
#include "wire/frame.h"

struct net {
	struct link *link;
	struct counters *counters;
	uint64_t now_ns; /* set by the pipeline before it calls in */
	struct outbox outbox;
	struct group_table groups;
	struct neighbour_table neighbours;
	uint32_t awaited_ping; /* its identifier and sequence number; 0: none */
};

/* Pipeline 0 has the groups. Returns 0 or -ENOMEM. net_free() is due either way. */
int net_init(struct net *net, struct link *link, struct counters *counters, uint8_t pipeline);
void net_free(struct net *net);

/*
 * Returns true for a RoCE packet that has a good ICRC and is for one of our addresses, or else for
 * `*group`. Anything else has been answered, or counted as dropped.
 */
bool net_receive(struct net *net, const struct rte_mbuf *mbuf, struct frame *frame,
		 const struct group **group);

enum net_verdict {
	NET_DELIVER, /* as true from net_receive() */
	NET_DONE,    /* answered, or counted as dropped */
	NET_PASS,    /* somebody else's on this port, though we may have learnt from it */
};

/* net_receive() for a port that is shared. */
enum net_verdict net_sort(struct net *net, const struct rte_mbuf *mbuf, struct frame *frame,
			  const struct group **group);

/* When the next request for a neighbour or report of a group is due, at the earliest. */
static inline uint64_t
net_due_ns(const struct net *net)
{
	return RTE_MIN(net->neighbours.due_ns, net->groups.due_ns);
}

void net_send_due(struct net *net);

#endif
