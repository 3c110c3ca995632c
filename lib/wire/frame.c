/* SPDX-License-Identifier: BSD-3-Clause */
#include "wire/frame.h"

#include "wire/headers.h"
#include "wire/icrc.h"

#include <rte_arp.h>
#include <rte_ip.h>
#include <rte_udp.h>

enum {
	VLAN_ID_MASK = 0xfff
};

/* The UDP checksum is left alone, as RoCEv2 has it: the ICRC covers the same bytes. */
static enum counter
parse_udp(const uint8_t *data, uint32_t length, struct frame *frame)
{
	const struct rte_udp_hdr *udp = (const struct rte_udp_hdr *)data;

	if (unlikely(length < sizeof(*udp)))
		return COUNTER_drop_truncated;
	if (unlikely(udp->dst_port != RTE_BE16(ROCE_UDP_PORT)))
		return COUNTER_drop_other_protocol;
	if (unlikely(rte_be_to_cpu_16(udp->dgram_len) != length))
		return COUNTER_drop_bad_length;
	if (unlikely(length < sizeof(*udp) + sizeof(struct bth) + ICRC_SIZE))
		return COUNTER_drop_truncated;
	frame->kind = FRAME_ROCE;
	frame->body = data + sizeof(*udp);
	frame->body_length = length - sizeof(*udp) - ICRC_SIZE;
	return NO_DROP;
}

static enum counter
parse_ipv4(const uint8_t *data, uint32_t length, struct frame *frame)
{
	const struct rte_ipv4_hdr *ip = (const struct rte_ipv4_hdr *)data;

	if (unlikely(length < sizeof(*ip)))
		return COUNTER_drop_truncated;

	const uint32_t total = rte_be_to_cpu_16(ip->total_length);

	/* RoCEv2 allows no IP options. */
	if (unlikely(ip->version_ihl != RTE_IPV4_VHL_DEF || total < sizeof(*ip) ||
		     rte_raw_cksum(ip, sizeof(*ip)) != UINT16_MAX))
		return COUNTER_drop_bad_ip;
	if (unlikely(total > length))
		return COUNTER_drop_truncated;
	if (unlikely(ip->fragment_offset &
		     RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK)))
		return COUNTER_drop_fragment;
	frame->ip = data;
	frame->source = gid_from_ipv4(ip->src_addr);
	frame->destination = gid_from_ipv4(ip->dst_addr);
	if (likely(ip->next_proto_id == IPPROTO_UDP))
		return parse_udp(data + sizeof(*ip), total - sizeof(*ip), frame);
	frame->kind = FRAME_ICMP;
	frame->body = data + sizeof(*ip);
	frame->body_length = total - sizeof(*ip);
	return ip->next_proto_id == IPPROTO_ICMP ? NO_DROP : COUNTER_drop_other_protocol;
}

enum counter
frame_parse(const uint8_t *data, uint32_t length, struct frame *frame)
{
	uint32_t offset = sizeof(struct rte_ether_hdr);

	if (unlikely(length < offset + sizeof(struct rte_vlan_hdr)))
		return COUNTER_drop_truncated;
	frame->ethernet = (const struct rte_ether_hdr *)data;
	frame->vlan_id = 0;

	rte_be16_t type = frame->ethernet->ether_type;

	if (type == RTE_BE16(RTE_ETHER_TYPE_VLAN)) {
		const struct rte_vlan_hdr *vlan = (const struct rte_vlan_hdr *)(data + offset);

		frame->vlan_id = rte_be_to_cpu_16(vlan->vlan_tci) & VLAN_ID_MASK;
		type = vlan->eth_proto;
		offset += sizeof(*vlan);
	}
	if (likely(type == RTE_BE16(RTE_ETHER_TYPE_IPV4)))
		return parse_ipv4(data + offset, length - offset, frame);
	if (type != RTE_BE16(RTE_ETHER_TYPE_ARP))
		return COUNTER_drop_other_protocol;
	frame->kind = FRAME_ARP;
	frame->body = data + offset;
	frame->body_length = length - offset;
	return frame->body_length < sizeof(struct rte_arp_hdr) ? COUNTER_drop_truncated : NO_DROP;
}

bool
frame_icrc_is_good(const struct frame *frame)
{
	const uint8_t *end = frame->body + frame->body_length;

	return icrc_begin_ipv4(frame->ip, end - frame->ip) == icrc_load(end);
}
