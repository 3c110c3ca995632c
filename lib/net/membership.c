/* SPDX-License-Identifier: BSD-3-Clause */
/* IGMPv2 and MLDv1 on the wire. Routers of the later versions take these too. */
#include "net/control.h"

#include <netinet/icmp6.h>
#include <netinet/igmp.h>

#define IGMP_TIME_UNIT_NS UINT64_C(100000000)
#define MLD_TIME_UNIT_NS UINT64_C(1000000)

/* Behind the checksum. */
struct mld_body {
	rte_be16_t max_delay;
	rte_be16_t reserved;
	struct uroce_gid group;
};

bool
igmp_send(struct net *net, const struct uroce_gid *group, bool is_member)
{
	const struct addresses *ours = &net->link->addresses;
	const struct uroce_gid to =
		is_member ? *group : gid_from_ipv4(RTE_BE32(INADDR_ALLRTRS_GROUP));
	const struct control_message message = {
		.mac = group_mac(&to),
		.source = &ours->list[addresses_first_like(ours, group)].gid,
		.destination = &to,
		.protocol = IPPROTO_IGMP,
		.hop_limit = 1,
		.alerts_routers = true,
		.type = is_member ? IGMP_V2_MEMBERSHIP_REPORT : IGMP_V2_LEAVE_GROUP,
		.body = group->raw + GID_IPV4_OFFSET,
		.body_length = sizeof(rte_be32_t),
	};

	return control_send(net, &message);
}

/* Later versions code long times as floating point; read as plain numbers they are only shorter. */
enum counter
igmp_receive(struct net *net, const struct frame *frame)
{
	rte_be32_t address;

	if (frame->body[0] != IGMP_MEMBERSHIP_QUERY)
		return COUNTER_drop_other_protocol;
	memcpy(&address, frame->body + CONTROL_HEADER_SIZE, sizeof(address));

	const struct uroce_gid group = gid_from_ipv4(address);

	group_query(net, &group, frame->body[1] * IGMP_TIME_UNIT_NS);
	return NO_DROP;
}

/* MLD must come from a link-local address, so one is made from the MAC. */
static struct uroce_gid
link_local_of(const struct rte_ether_addr *mac)
{
	const uint8_t *m = mac->addr_bytes;

	return (struct uroce_gid){ { 0xfe, 0x80, [8] = m[0] ^ RTE_ETHER_LOCAL_ADMIN_ADDR, m[1],
				     m[2], 0xff, 0xfe, m[3], m[4], m[5] } };
}

bool
mld_send(struct net *net, const struct uroce_gid *group, bool is_member)
{
	static const struct uroce_gid all_routers = { { 0xff, 0x02, [15] = 2 } };
	const struct uroce_gid source = link_local_of(&net->link->mac);
	const struct uroce_gid *to = is_member ? group : &all_routers;
	const struct mld_body body = { .group = *group };
	const struct control_message message = {
		.mac = group_mac(to),
		.source = &source,
		.destination = to,
		.protocol = IPPROTO_ICMPV6,
		.hop_limit = 1,
		.alerts_routers = true,
		.type = is_member ? MLD_LISTENER_REPORT : MLD_LISTENER_REDUCTION,
		.body = &body,
		.body_length = sizeof(body),
	};

	return control_send(net, &message);
}

enum counter
mld_receive_query(struct net *net, const struct frame *frame)
{
	const struct mld_body *body = (const struct mld_body *)(frame->body + CONTROL_HEADER_SIZE);

	if (frame->body_length < CONTROL_HEADER_SIZE + sizeof(*body))
		return COUNTER_drop_truncated;
	group_query(net, &body->group, rte_be_to_cpu_16(body->max_delay) * MLD_TIME_UNIT_NS);
	return NO_DROP;
}
