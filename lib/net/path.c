/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/path.h"

#include "base/error.h"
#include "wire/headers.h"
#include "wire/icrc.h"

#include <rte_ip.h>
#include <rte_udp.h>

enum {
	FIRST_SOURCE_PORT = 0xc000,
	SOURCE_PORT_BITS = 14,
	MAX_SERVICE_LEVEL = 15,
	MAX_FLOW_LABEL = 0xfffff,
	VLAN_PRIORITY_MASK = 7,
};

struct ipv4_udp {
	struct rte_ipv4_hdr ip;
	struct rte_udp_hdr udp;
};

static int
check_attr(const struct link *link, const struct uroce_ah_attr *attr)
{
	if (attr->sgid_index)
		return error_set(EINVAL, "sgid_index is %u, but the device has GID 0 alone",
				 attr->sgid_index);
	if (attr->sl > MAX_SERVICE_LEVEL)
		return error_set(EINVAL, "sl is %u; the most is %d", attr->sl, MAX_SERVICE_LEVEL);
	if (attr->flow_label > MAX_FLOW_LABEL)
		return error_set(EINVAL, "flow_label %#x has more than 20 bits", attr->flow_label);
	if (!gid_is_ipv4(&attr->dgid) || !gid_is_unicast(&attr->dgid))
		return error_set(EINVAL,
				 "the peer's GID %s is no IPv4 host address; have the peer use its "
				 "RoCEv2 GID of the form ::ffff:a.b.c.d",
				 gid_format(&attr->dgid).text);
	if (gid_equal(&attr->dgid, &link->address.gid))
		return error_set(EINVAL,
				 "the peer's GID %s is our own; give each end its own address",
				 gid_format(&attr->dgid).text);
	if (!address_covers(&link->address, &attr->dgid) && gid_is_unset(&link->gateway))
		return error_set(ENETUNREACH,
				 "%s is off the subnet of %s; add gateway= to the SPEC",
				 gid_format(&attr->dgid).text, gid_format(&link->address.gid).text);
	return 0;
}

static void
write_template(struct path *path, const struct net *net, const struct uroce_ah_attr *attr,
	       uint32_t flow)
{
	alignas(2) uint8_t headers[PATH_TEMPLATE_SIZE];
	uint8_t *end = net_write_ethernet(net, headers, &(struct rte_ether_addr){ 0 },
					  RTE_ETHER_TYPE_IPV4, attr->sl & VLAN_PRIORITY_MASK);
	/* A packet that is never fragmented needs no ID. */
	const struct ipv4_udp rest = {
		.ip = { .version_ihl = RTE_IPV4_VHL_DEF,
			.type_of_service = attr->traffic_class,
			.fragment_offset = RTE_BE16(RTE_IPV4_HDR_DF_FLAG),
			.time_to_live = attr->hop_limit ? attr->hop_limit : DEFAULT_HOP_LIMIT,
			.next_proto_id = IPPROTO_UDP,
			.src_addr = gid_to_ipv4(&net->link->address.gid),
			.dst_addr = gid_to_ipv4(&attr->dgid) },
		.udp = { .src_port = rte_cpu_to_be_16(
				 (uint16_t)(FIRST_SOURCE_PORT | (flow ^ flow >> SOURCE_PORT_BITS))),
			 .dst_port = RTE_BE16(ROCE_UDP_PORT) },
	};

	memcpy(end, &rest, sizeof(rest));
	path->header_length = end + sizeof(rest) - headers;
	path->ip_sum = rte_raw_cksum(&rest.ip, sizeof(rest.ip));
	memcpy(path->template + PATH_TEMPLATE_SIZE - path->header_length, headers,
	       path->header_length);
}

int
path_open(struct path *path, struct net *net, const struct uroce_ah_attr *attr, uint32_t flow)
{
	const struct link *link = net->link;
	const int error = check_attr(link, attr);

	if (error)
		return error;
	*path = (struct path){
		.destination = attr->dgid,
		.next_hop = neighbour_get(
			&net->neighbours,
			address_covers(&link->address, &attr->dgid) ? &attr->dgid : &link->gateway),
	};
	if (!path->next_hop)
		return error_set(ENOMEM, "no memory for a neighbour");
	write_template(path, net, attr, attr->flow_label ? attr->flow_label : flow);
	return 0;
}

void
path_close(struct path *path)
{
	if (path->next_hop)
		neighbour_put(path->next_hop);
	path->next_hop = NULL;
}

static inline void
add_headers(struct rte_mbuf *mbuf, const struct path *path)
{
	uint8_t *bth = rte_pktmbuf_mtod(mbuf, uint8_t *);
	struct ipv4_udp *headers = (struct ipv4_udp *)bth - 1;
	const uint16_t udp_length = sizeof(headers->udp) + mbuf->pkt_len + ICRC_SIZE;
	const rte_be16_t ip_length = rte_cpu_to_be_16(sizeof(headers->ip) + udp_length);
	const uint32_t sum = (uint32_t)path->ip_sum + ip_length;

	memcpy(bth - PATH_TEMPLATE_SIZE, path->template, PATH_TEMPLATE_SIZE);
	memcpy(bth - path->header_length, &path->next_hop->mac, RTE_ETHER_ADDR_LEN);
	headers->ip.total_length = ip_length;
	headers->ip.hdr_checksum = ~(sum + (sum >> 16));
	headers->udp.dgram_len = rte_cpu_to_be_16(udp_length);
}

/* The mbuf still starts at the BTH, with the headers before it. */
static inline void
add_icrc(struct rte_mbuf *mbuf, const struct path *path)
{
	struct rte_mbuf *last = mbuf;
	uint32_t crc = icrc_begin_ipv4(rte_pktmbuf_mtod(mbuf, uint8_t *) - sizeof(struct ipv4_udp),
				       sizeof(struct ipv4_udp) + mbuf->data_len);

	while (last->next) {
		last = last->next;
		if (last->data_len)
			crc = icrc_extend(crc, rte_pktmbuf_mtod(last, uint8_t *), last->data_len);
	}
	icrc_store(rte_pktmbuf_mtod_offset(last, uint8_t *, last->data_len), crc);
	last->data_len += ICRC_SIZE;
	mbuf->data_off -= path->header_length;
	mbuf->data_len += path->header_length;
	mbuf->pkt_len += path->header_length + ICRC_SIZE;
}

/* In two passes, since a wide load stalls right behind the narrow stores that it covers. */
void
path_frame_all(struct outbox *outbox)
{
	for (uint16_t i = outbox->framed; i < outbox->count; i++)
		if (likely(outbox->paths[i]))
			add_headers(outbox->mbufs[i], outbox->paths[i]);
	for (uint16_t i = outbox->framed; i < outbox->count; i++)
		if (likely(outbox->paths[i]))
			add_icrc(outbox->mbufs[i], outbox->paths[i]);
	outbox->framed = outbox->count;
}
