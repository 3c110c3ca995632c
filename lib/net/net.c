/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/net.h"

enum {
	VLAN_PRIORITY_SHIFT = 13,
	MIN_FRAME_SIZE = RTE_ETHER_MIN_LEN - RTE_ETHER_CRC_LEN,
};

void
net_init(struct net *net, const struct link *link, struct counters *counters)
{
	*net = (struct net){
		.link = link,
		.counters = counters,
		.outbox = { .pool = link->pool,
			    .counters = counters,
			    .can_attach = link->max_tx_segments >= 3 },
	};
}

uint8_t *
net_write_ethernet(const struct net *net, uint8_t *at, const struct rte_ether_addr *to,
		   uint16_t ether_type, uint8_t priority)
{
	struct rte_ether_hdr *ethernet = (struct rte_ether_hdr *)at;
	struct rte_vlan_hdr *vlan = (struct rte_vlan_hdr *)(ethernet + 1);

	ethernet->dst_addr = *to;
	ethernet->src_addr = net->link->mac;
	if (!net->link->vlan_id) {
		ethernet->ether_type = rte_cpu_to_be_16(ether_type);
		return (uint8_t *)vlan;
	}
	ethernet->ether_type = RTE_BE16(RTE_ETHER_TYPE_VLAN);
	vlan->vlan_tci = rte_cpu_to_be_16(priority << VLAN_PRIORITY_SHIFT | net->link->vlan_id);
	vlan->eth_proto = rte_cpu_to_be_16(ether_type);
	return (uint8_t *)(vlan + 1);
}

void
net_send(struct net *net, struct rte_mbuf *mbuf, uint8_t *end)
{
	const size_t length = end - rte_pktmbuf_mtod(mbuf, uint8_t *);
	const size_t padded = RTE_MAX(length, (size_t)MIN_FRAME_SIZE);

	memset(end, 0, padded - length);
	mbuf->pkt_len = mbuf->data_len = padded;
	outbox_add(&net->outbox, mbuf, NULL);
}

static inline enum counter
check_frame(const struct link *link, const struct rte_mbuf *mbuf, struct frame *frame)
{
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

	if (unlikely(frame->kind == FRAME_ARP))
		return to_our_mac || rte_is_broadcast_ether_addr(to) ? NO_DROP
								     : COUNTER_drop_other_host;
	if (unlikely(!to_our_mac || !gid_equal(&frame->destination, &link->address.gid)))
		return COUNTER_drop_other_host;
	return NO_DROP;
}

bool
net_receive(struct net *net, const struct rte_mbuf *mbuf, struct frame *frame)
{
	enum counter drop = check_frame(net->link, mbuf, frame);

	if (likely(drop == NO_DROP)) {
		if (unlikely(frame->kind == FRAME_ARP))
			drop = arp_receive(net, frame);
		else if (unlikely(frame->kind == FRAME_ICMP))
			drop = ping_receive(net, frame);
		else if (unlikely(!frame_icrc_is_good(frame)))
			drop = COUNTER_drop_bad_icrc;
		else
			return true;
	}
	if (drop != NO_DROP)
		counter_bump(net->counters, drop);
	return false;
}
