/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/control.h"

#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>

enum counter
ping_receive(struct net *net, const struct frame *frame)
{
	const struct control_message reply = {
		.mac = frame->ethernet->src_addr,
		.source = &frame->destination,
		.destination = &frame->source,
		.protocol = frame->is_ipv6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP,
		.hop_limit = DEFAULT_HOP_LIMIT,
		.type = frame->is_ipv6 ? ICMP6_ECHO_REPLY : ICMP_ECHOREPLY,
		.body = frame->body + CONTROL_HEADER_SIZE,
		.body_length = frame->body_length - CONTROL_HEADER_SIZE,
	};

	if (net->link->kernel_answers || !gid_is_unicast(&frame->destination))
		return COUNTER_drop_other_protocol;
	if (!gid_is_unicast(&frame->source) || !rte_is_unicast_ether_addr(&reply.mac))
		return COUNTER_drop_bad_ip;
	if (frame->body + frame->body_length - frame->ip > net->link->ip_mtu)
		return COUNTER_drop_oversize;
	if (!control_send(net, &reply))
		return COUNTER_drop_reply_no_room;
	counter_bump(net->counters, COUNTER_ping_replies);
	return NO_DROP;
}
