/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/control.h"
#include "net/path.h"

#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>

static struct uroce_gid
source_of(const struct path *path)
{
	const uint8_t *end = path->template + PATH_TEMPLATE_SIZE;
	struct uroce_gid source;

	if (!path->is_ipv6)
		return gid_from_ipv4(((const struct ipv4_udp *)end - 1)->ip.src_addr);
	memcpy(&source, &((const struct ipv6_udp *)end - 1)->ip.src_addr, sizeof(source));
	return source;
}

bool
ping_send(struct net *net, const struct path *path, uint32_t ip_length)
{
	const struct uroce_gid source = source_of(path);
	const size_t ip_size =
		path->is_ipv6 ? sizeof(struct rte_ipv6_hdr) : sizeof(struct rte_ipv4_hdr);
	uint8_t body[LINK_FRAME_ROOM] = { 0 };
	const struct control_message request = {
		.mac = path->next_hop->mac,
		.source = &source,
		.destination = &path->destination,
		.protocol = path->is_ipv6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP,
		.hop_limit = DEFAULT_HOP_LIMIT,
		.type = path->is_ipv6 ? ICMP6_ECHO_REQUEST : ICMP_ECHO,
		.body = body,
		.body_length = ip_length - ip_size - CONTROL_HEADER_SIZE,
	};

	memcpy(body, &net->awaited_ping, sizeof(net->awaited_ping));
	return control_send(net, &request);
}

enum counter
ping_receive_answer(struct net *net, const struct frame *frame)
{
	if (memcmp(frame->body + CONTROL_HEADER_SIZE, &net->awaited_ping,
		   sizeof(net->awaited_ping)) != 0)
		return COUNTER_drop_other_protocol;
	net->awaited_ping = 0;
	counter_bump(net->counters, COUNTER_ping_answers);
	return NO_DROP;
}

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
