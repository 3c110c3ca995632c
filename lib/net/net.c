/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/control.h"

#include <netinet/icmp6.h>

int
net_init(struct net *net, struct link *link, struct counters *counters, uint8_t pipeline)
{
	*net = (struct net){
		.link = link,
		.counters = counters,
		.outbox = { .link = link,
			    .pool = link->pool,
			    .counters = counters,
			    .pipeline = pipeline,
			    .burst = link_burst(link),
			    .can_attach = link->max_tx_segments >= LINK_CHAIN_SEGMENTS },
		.groups = { .due_ns = NEVER },
	};
	link->counters = counters;
	if (link->sockets || pipeline)
		return 0;
	/* A switch that snoops passes solicitations only to those who have joined their group. */
	for (uint32_t i = 0; i < link->addresses.count; i++) {
		const struct uroce_gid *ours = &link->addresses.list[i].gid;
		const struct uroce_gid group = nd_solicited_group(ours);

		if (!gid_is_ipv4(ours) && group_join(net, &group, NULL))
			return -ENOMEM;
	}
	return 0;
}

void
net_free(struct net *net)
{
	rte_pktmbuf_free_bulk(net->outbox.mbufs, net->outbox.count);
	group_free_all(&net->groups);
}

static void
ask_neighbour(void *net, const struct neighbour *neighbour)
{
	(gid_is_ipv4(&neighbour->gid) ? arp_ask : nd_ask)(net, neighbour);
}

void
net_send_due(struct net *net)
{
	if (net->neighbours.due_ns <= net->now_ns)
		neighbour_ask_due(&net->neighbours, net->now_ns, ask_neighbour, net);
	if (net->groups.due_ns <= net->now_ns)
		group_report_due(net);
}

static bool
is_for_our_group(const struct net *net, const struct frame *frame, const struct group **group)
{
	const struct rte_ether_addr mac = group_mac(&frame->destination);

	if (!gid_is_multicast(&frame->destination) ||
	    !rte_is_same_ether_addr(&frame->ethernet->dst_addr, &mac))
		return false;
	*group = group_find(&net->groups, &frame->destination);
	if (frame->kind == FRAME_ROCE)
		return *group && (*group)->member_count;
	return *group || gid_is_all_hosts(&frame->destination);
}

static __rte_always_inline enum counter
check_frame(const struct net *net, const struct rte_mbuf *mbuf, struct frame *frame,
	    const struct group **group)
{
	const struct link *link = net->link;

	if (unlikely(mbuf->nb_segs != 1))
		return COUNTER_drop_oversize;

	const enum counter drop =
		frame_parse(rte_pktmbuf_mtod(mbuf, const uint8_t *), mbuf->data_len, frame);

	if (unlikely(drop != NO_DROP))
		return drop;
	if (unlikely(frame->vlan_id != link->vlan_id))
		return COUNTER_drop_other_vlan;

	const struct rte_ether_addr *to = &frame->ethernet->dst_addr;
	const bool to_our_mac = rte_is_same_ether_addr(to, &link->mac);
	bool is_ours;

	if (unlikely(frame->kind == FRAME_ARP))
		is_ours = to_our_mac || rte_is_broadcast_ether_addr(to);
	else if (likely(to_our_mac))
		is_ours = addresses_find(&link->addresses, &frame->destination) >= 0;
	else
		is_ours = is_for_our_group(net, frame, group);
	return likely(is_ours) ? NO_DROP : COUNTER_drop_other_host;
}

bool
net_receive(struct net *net, const struct rte_mbuf *mbuf, struct frame *frame,
	    const struct group **group)
{
	*group = NULL;

	enum counter drop = check_frame(net, mbuf, frame, group);

	if (likely(drop == NO_DROP)) {
		if (unlikely(frame->kind != FRAME_ROCE))
			drop = control_receive(net, frame);
		else if (unlikely(!frame_icrc_is_good(frame)))
			drop = COUNTER_drop_bad_icrc;
		else
			return true;
	}
	if (drop != NO_DROP)
		counter_bump(net->counters, drop);
	return false;
}

/* Queries and announcements to a group concern every host. A solicitation concerns its target. */
static bool
concerns_others(const struct net *net, const struct frame *frame, enum counter drop)
{
	if (net->link->kernel_answers || drop == COUNTER_drop_other_host ||
	    drop == COUNTER_drop_other_protocol || drop == COUNTER_drop_bad_arp)
		return true;
	if (frame->kind == FRAME_ARP || !gid_is_multicast(&frame->destination))
		return false;
	return drop != NO_DROP || !frame->is_ipv6 || frame->body[0] != ND_NEIGHBOR_SOLICIT;
}

enum net_verdict
net_sort(struct net *net, const struct rte_mbuf *mbuf, struct frame *frame,
	 const struct group **group)
{
	enum counter drop = COUNTER_drop_bad_icrc;

	*group = NULL;
	if (check_frame(net, mbuf, frame, group) != NO_DROP)
		return NET_PASS;
	if (unlikely(frame->kind != FRAME_ROCE)) {
		drop = control_receive(net, frame);
		if (concerns_others(net, frame, drop))
			return NET_PASS;
	} else if (likely(frame_icrc_is_good(frame))) {
		return NET_DELIVER;
	}
	if (drop != NO_DROP)
		counter_bump(net->counters, drop);
	return NET_DONE;
}
