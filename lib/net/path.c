/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/path.h"

#include "base/error.h"
#include "net/control.h"
#include "wire/headers.h"

enum {
	FIRST_SOURCE_PORT = 0xc000,
	SOURCE_PORT_BITS = 14,
	MAX_SERVICE_LEVEL = 15,
	VLAN_PRIORITY_MASK = 7,
};

static int
check_attr(const struct addresses *ours, const struct uroce_ah_attr *attr)
{
	if (attr->sgid_index >= ours->count)
		return error_set(EINVAL, "sgid_index is %u, but the device's last GID is %u",
				 attr->sgid_index, ours->count - 1);
	if (memcmp(attr->reserved, (uint8_t[sizeof(attr->reserved)]){ 0 },
		   sizeof(attr->reserved)) != 0)
		return error_set(
			EINVAL,
			"the reserved bytes of the uroce_ah_attr are not 0; clear it first");
	if (attr->sl > MAX_SERVICE_LEVEL)
		return error_set(EINVAL, "sl is %u; the most is %d", attr->sl, MAX_SERVICE_LEVEL);
	if (attr->flow_label > RTE_IPV6_HDR_FL_MASK)
		return error_set(EINVAL, "flow_label %#x has more than 20 bits", attr->flow_label);
	if (!gid_is_unicast(&attr->dgid) && !gid_is_multicast(&attr->dgid))
		return error_set(EINVAL, "the peer's GID %s is no host's or group's address",
				 gid_format(&attr->dgid).text);

	const struct uroce_gid *source = &ours->list[attr->sgid_index].gid;

	if (gid_is_ipv4(source) != gid_is_ipv4(&attr->dgid))
		return error_set(EINVAL,
				 "the peer's GID %s and our GID %u, %s, are not both IPv4 or both "
				 "IPv6; pick another GID at one end",
				 gid_format(&attr->dgid).text, attr->sgid_index,
				 gid_format(source).text);
	return 0;
}

/* Our address on the subnet of a host: `preferred` if that is one. NULL if there is none. */
static const struct uroce_gid *
address_beside(const struct addresses *ours, const struct address *preferred,
	       const struct uroce_gid *host)
{
	if (gid_is_multicast(host) || gid_is_link_local(host) || address_covers(preferred, host))
		return &preferred->gid;
	for (const struct address *own = ours->list; own < ours->list + ours->count; own++)
		if (gid_is_ipv4(&own->gid) == gid_is_ipv4(host) && address_covers(own, host))
			return &own->gid;
	return NULL;
}

static int
find_next_hop(struct path *path, struct net *net, const struct address *source)
{
	const struct addresses *ours = &net->link->addresses;
	const struct uroce_gid *hop = &path->destination;
	const struct rte_ether_addr local_mac = path->is_remote ? group_mac(hop) : net->link->mac;

	if (!address_beside(ours, source, hop))
		hop = path->is_ipv6 ? &ours->gateway_ipv6 : &ours->gateway_ipv4;
	if (gid_is_unset(hop))
		return error_set(
			ENETUNREACH, "%s is off the subnet of %s; add gateway= to the SPEC",
			gid_format(&path->destination).text, gid_format(&source->gid).text);

	/* Routers ignore a request from outside their subnet. The kernel's may be on none of ours.
	 */
	const struct uroce_gid *asker = address_beside(ours, source, hop);

	path->next_hop = neighbour_get(&net->neighbours, hop, asker ? asker : &source->gid,
				       path->is_local ? &local_mac : NULL);
	return path->next_hop ? 0 : error_set(ENOMEM, "no memory for a neighbour");
}

/* The kernel finds the next hop, so the destination stands for one that is always known. */
static int
leave_to_kernel(struct path *path, struct net *net, uint32_t source)
{
	const struct link *link = net->link;
	const struct uroce_gid *to = &path->destination;
	const struct rte_ether_addr mac = gid_is_multicast(to) ? group_mac(to) : link->mac;
	const int error = path->is_remote ? link->sockets->check_route(link, source, to) : 0;

	if (error)
		return error;
	path->next_hop =
		neighbour_get(&net->neighbours, to, &link->addresses.list[source].gid, &mac);
	return path->next_hop ? 0 : error_set(ENOMEM, "no memory for a neighbour");
}

/* A packet that is never fragmented needs no ID. */
static size_t
write_ipv4(uint8_t *at, struct path *path, const struct uroce_gid *source,
	   const struct uroce_ah_attr *attr, uint8_t hop_limit)
{
	const struct rte_ipv4_hdr ip = {
		.version_ihl = RTE_IPV4_VHL_DEF,
		.type_of_service = attr->traffic_class,
		.fragment_offset = RTE_BE16(RTE_IPV4_HDR_DF_FLAG),
		.time_to_live = hop_limit,
		.next_proto_id = IPPROTO_UDP,
		.src_addr = gid_to_ipv4(source),
		.dst_addr = gid_to_ipv4(&attr->dgid),
	};

	path->ip_sum = rte_raw_cksum(&ip, sizeof(ip));
	memcpy(at, &ip, sizeof(ip));
	return sizeof(ip);
}

static size_t
write_ipv6(uint8_t *at, const struct uroce_gid *source, const struct uroce_ah_attr *attr,
	   uint8_t hop_limit)
{
	struct rte_ipv6_hdr ip = {
		.vtc_flow = rte_cpu_to_be_32(
			6 << 28 | attr->traffic_class << RTE_IPV6_HDR_TC_SHIFT | attr->flow_label),
		.proto = IPPROTO_UDP,
		.hop_limits = hop_limit,
	};

	memcpy(&ip.src_addr, source, sizeof(ip.src_addr));
	memcpy(&ip.dst_addr, &attr->dgid, sizeof(ip.dst_addr));
	memcpy(at, &ip, sizeof(ip));
	return sizeof(ip);
}

/* The UDP checksum stays 0, over IPv6 too, as RoCEv2 has it. */
static void
write_template(struct path *path, const struct net *net, const struct uroce_ah_attr *attr,
	       uint32_t flow)
{
	const struct uroce_gid *source = &net->link->addresses.list[attr->sgid_index].gid;
	const uint8_t hop_limit = attr->hop_limit ? attr->hop_limit : DEFAULT_HOP_LIMIT;
	const uint16_t flow_port = FIRST_SOURCE_PORT | (flow ^ flow >> SOURCE_PORT_BITS);
	const struct rte_udp_hdr udp = {
		.src_port = rte_cpu_to_be_16(net->link->sockets ? ROCE_UDP_PORT : flow_port),
		.dst_port = RTE_BE16(ROCE_UDP_PORT),
	};
	alignas(2) uint8_t headers[PATH_TEMPLATE_SIZE];
	uint8_t *at =
		control_write_ethernet(net, headers, &(struct rte_ether_addr){ 0 },
				       path->is_ipv6 ? RTE_ETHER_TYPE_IPV6 : RTE_ETHER_TYPE_IPV4,
				       attr->sl & VLAN_PRIORITY_MASK);

	at += path->is_ipv6 ? write_ipv6(at, source, attr, hop_limit)
			    : write_ipv4(at, path, source, attr, hop_limit);
	memcpy(at, &udp, sizeof(udp));
	path->header_length = at + sizeof(udp) - headers;
	memcpy(path->template + PATH_TEMPLATE_SIZE - path->header_length, headers,
	       path->header_length);
}

int
path_open(struct path *path, struct net *net, const struct uroce_ah_attr *attr, uint32_t flow)
{
	const struct addresses *ours = &net->link->addresses;
	const bool is_own = addresses_find(ours, &attr->dgid) >= 0;
	struct path opened = {
		.destination = attr->dgid,
		.is_ipv6 = !gid_is_ipv4(&attr->dgid),
		.is_local = is_own || gid_is_multicast(&attr->dgid),
		.is_remote = !is_own,
	};
	int error = check_attr(ours, attr);

	if (!error)
		error = net->link->sockets
				? leave_to_kernel(&opened, net, attr->sgid_index)
				: find_next_hop(&opened, net, &ours->list[attr->sgid_index]);
	if (error)
		return error;
	write_template(&opened, net, attr, attr->flow_label ? attr->flow_label : flow);
	*path = opened;
	return 0;
}

void
path_set_traffic_class(struct path *path, uint8_t traffic_class)
{
	uint8_t *end = path->template + PATH_TEMPLATE_SIZE;

	if (path->is_ipv6) {
		uint8_t *ip = end - sizeof(struct ipv6_udp);

		ip[0] = (ip[0] & 0xf0) | traffic_class >> 4;
		ip[1] = (ip[1] & 0x0f) | traffic_class << 4;
	} else {
		uint8_t *ip = end - sizeof(struct ipv4_udp);

		ip[offsetof(struct rte_ipv4_hdr, type_of_service)] = traffic_class;
		path->ip_sum = rte_raw_cksum(ip, sizeof(struct rte_ipv4_hdr));
	}
}

void
path_close(struct path *path)
{
	if (path->next_hop)
		neighbour_put(path->next_hop);
	path->next_hop = NULL;
}
