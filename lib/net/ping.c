/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/net.h"

#include <netinet/ip_icmp.h>
#include <rte_icmp.h>
#include <rte_ip.h>

enum counter
ping_receive(struct net *net, const struct frame *frame)
{
	const struct rte_icmp_hdr *request = (const struct rte_icmp_hdr *)frame->body;
	const uint32_t ip_length = sizeof(struct rte_ipv4_hdr) + frame->body_length;

	if (frame->body_length < sizeof(*request))
		return COUNTER_drop_truncated;
	if (request->icmp_type != ICMP_ECHO || net->link->kernel_answers)
		return COUNTER_drop_other_protocol;
	if (rte_raw_cksum(request, frame->body_length) != UINT16_MAX ||
	    !gid_is_unicast(&frame->source) ||
	    !rte_is_unicast_ether_addr(&frame->ethernet->src_addr))
		return COUNTER_drop_bad_ip;
	if (ip_length > net->link->ip_mtu)
		return COUNTER_drop_oversize;

	struct rte_mbuf *mbuf = outbox_alloc(&net->outbox);

	if (!mbuf)
		return COUNTER_drop_reply_no_room;

	uint8_t *start = net_write_ethernet(net, rte_pktmbuf_mtod(mbuf, uint8_t *),
					    &frame->ethernet->src_addr, RTE_ETHER_TYPE_IPV4, 0);
	struct rte_ipv4_hdr *ip = memcpy(start, frame->ip, ip_length);
	struct rte_icmp_hdr *reply = (struct rte_icmp_hdr *)(ip + 1);

	ip->src_addr = gid_to_ipv4(&frame->destination);
	ip->dst_addr = gid_to_ipv4(&frame->source);
	ip->time_to_live = DEFAULT_HOP_LIMIT;
	ip->hdr_checksum = 0;
	ip->hdr_checksum = rte_ipv4_cksum(ip);
	reply->icmp_type = ICMP_ECHOREPLY;
	reply->icmp_cksum = 0;
	reply->icmp_cksum = ~rte_raw_cksum(reply, frame->body_length);
	net_send(net, mbuf, start + ip_length);
	counter_bump(net->counters, COUNTER_ping_replies);
	return NO_DROP;
}
