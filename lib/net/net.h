/* SPDX-License-Identifier: BSD-3-Clause */
/* A pipeline's presence on the Ethernet. */
#ifndef UROCE_NET_NET_H
#define UROCE_NET_NET_H

#include "net/neighbour.h"
#include "net/outbox.h"
#include "wire/frame.h"

enum {
	DEFAULT_HOP_LIMIT = 64
};

struct net {
	const struct link *link;
	struct counters *counters;
	struct outbox outbox;
	struct neighbour_table neighbours;
};

void net_init(struct net *net, const struct link *link, struct counters *counters);

/*
 * Returns true for a RoCE packet that is ours and has a good ICRC. Anything else has been answered,
 * or counted as dropped.
 */
bool net_receive(struct net *net, const struct rte_mbuf *mbuf, struct frame *frame);

/* Sends the ARP requests that are due. */
void net_ask_neighbours(struct net *net, uint64_t now_ns);

/* For the room's own files. */

/* Writes an Ethernet header, with our VLAN tag if we have one. Returns its end. */
uint8_t *net_write_ethernet(const struct net *net, uint8_t *at, const struct rte_ether_addr *to,
			    uint16_t ether_type, uint8_t priority);
/* Adds a whole frame that ends at `end` to the outbox. */
void net_send(struct net *net, struct rte_mbuf *mbuf, uint8_t *end);
enum counter arp_receive(struct net *net, const struct frame *frame);
enum counter ping_receive(struct net *net, const struct frame *frame);

#endif
