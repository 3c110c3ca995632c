/* SPDX-License-Identifier: BSD-3-Clause */
/* Puts a path's headers before each packet, and the ICRC behind it. */
#include "link/seal.h"
#include "net/path.h"

static inline void
add_ipv4_headers(uint8_t *bth, const struct path *path, uint16_t udp_length)
{
	struct ipv4_udp *headers = (struct ipv4_udp *)bth - 1;
	const rte_be16_t ip_length = rte_cpu_to_be_16(sizeof(headers->ip) + udp_length);
	const uint32_t sum = (uint32_t)path->ip_sum + ip_length;

	memcpy(bth - PATH_IPV4_TEMPLATE_SIZE,
	       path->template + PATH_TEMPLATE_SIZE - PATH_IPV4_TEMPLATE_SIZE,
	       PATH_IPV4_TEMPLATE_SIZE);
	headers->ip.total_length = ip_length;
	headers->ip.hdr_checksum = ~(sum + (sum >> 16));
	headers->udp.dgram_len = rte_cpu_to_be_16(udp_length);
}

static inline void
add_ipv6_headers(uint8_t *bth, const struct path *path, uint16_t udp_length)
{
	struct ipv6_udp *headers = (struct ipv6_udp *)bth - 1;

	memcpy(bth - PATH_TEMPLATE_SIZE, path->template, PATH_TEMPLATE_SIZE);
	headers->ip.payload_len = headers->udp.dgram_len = rte_cpu_to_be_16(udp_length);
}

static inline void
add_headers(struct rte_mbuf *mbuf, const struct path *path)
{
	uint8_t *bth = rte_pktmbuf_mtod(mbuf, uint8_t *);
	const uint16_t udp_length = sizeof(struct rte_udp_hdr) + mbuf->pkt_len + ICRC_SIZE;

	if (path->is_ipv6)
		add_ipv6_headers(bth, path, udp_length);
	else
		add_ipv4_headers(bth, path, udp_length);
	memcpy(bth - path->header_length, &path->next_hop->mac, RTE_ETHER_ADDR_LEN);
}

static inline void
add_icrc(struct rte_mbuf *const *mbufs, uint16_t count, const uint8_t *ip, size_t length)
{
	const struct rte_mbuf *part = mbufs[0];
	uint32_t crc = icrc_begin(ip, length);

	while (part->next) {
		part = part->next;
		if (part->data_len)
			crc = icrc_kernel->extend(crc, rte_pktmbuf_mtod(part, uint8_t *),
						  part->data_len, seal_next_payload(mbufs, count));
	}
	icrc_store(rte_pktmbuf_mtod_offset(part, uint8_t *, part->data_len), crc);
}

/* The mbuf still starts at the BTH, with the headers before it. */
static inline void
finish_frame(const struct outbox *outbox, uint16_t index)
{
	struct rte_mbuf *mbuf = outbox->mbufs[index];
	const struct path *path = outbox->paths[index];
	const size_t headers = path->is_ipv6 ? sizeof(struct ipv6_udp) : sizeof(struct ipv4_udp);

	if (outbox->link->sockets ? !path->is_local : mbuf->next && outbox->link->seals_chains)
		seal_leave_to_link(mbuf, path->header_length - headers);
	else
		add_icrc(outbox->mbufs + index, outbox->count - index,
			 rte_pktmbuf_mtod(mbuf, uint8_t *) - headers, headers + mbuf->data_len);
	rte_pktmbuf_lastseg(mbuf)->data_len += ICRC_SIZE;
	mbuf->data_off -= path->header_length;
	mbuf->data_len += path->header_length;
	mbuf->pkt_len += path->header_length + ICRC_SIZE;
}

/* Back to back, so that the walks of their page tables overlap. */
static inline void
touch_payloads(const struct outbox *outbox)
{
	for (uint16_t i = outbox->framed; i < outbox->count; i++)
		if (outbox->mbufs[i]->next)
			__builtin_prefetch(rte_pktmbuf_mtod(outbox->mbufs[i]->next, void *));
}

/* In two passes, since a wide load stalls right behind the narrow stores that it covers. */
void
path_frame_all(struct outbox *outbox)
{
	if (outbox->attachments)
		touch_payloads(outbox);
	for (uint16_t i = outbox->framed; i < outbox->count; i++)
		if (likely(outbox->paths[i]))
			add_headers(outbox->mbufs[i], outbox->paths[i]);
	for (uint16_t i = outbox->framed; i < outbox->count; i++)
		if (likely(outbox->paths[i]))
			finish_frame(outbox, i);
	outbox->framed = outbox->count;
}
