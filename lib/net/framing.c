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
finish_frame(const struct link *link, struct rte_mbuf *const *mbufs, uint16_t count,
	     const struct path *path)
{
	struct rte_mbuf *mbuf = mbufs[0], *tail = mbuf->next ? mbuf->next->next : NULL;
	const size_t headers = path->is_ipv6 ? sizeof(struct ipv6_udp) : sizeof(struct ipv4_udp);
	const uint16_t header_length = path->header_length;

	if (link->sockets ? !path->is_local : tail && link->seals_chains)
		seal_leave_to_link(mbuf, header_length - headers);
	else
		add_icrc(mbufs, count, rte_pktmbuf_mtod(mbuf, uint8_t *) - headers,
			 headers + mbuf->data_len);
	if (tail)
		tail->data_len += ICRC_SIZE;
	mbuf->data_off -= header_length;
	mbuf->data_len += header_length + (tail ? 0 : ICRC_SIZE);
	mbuf->pkt_len += header_length + ICRC_SIZE;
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
	const struct link *link = outbox->link;
	const uint32_t first = outbox->framed, end = outbox->count;

	if (outbox->attachments)
		touch_payloads(outbox);
	for (uint32_t i = first; i < end; i++)
		if (likely(outbox->paths[i]))
			add_headers(outbox->mbufs[i], outbox->paths[i]);
	for (uint32_t i = first; i < end; i++)
		if (likely(outbox->paths[i]))
			finish_frame(link, outbox->mbufs + i, end - i, outbox->paths[i]);
	outbox->framed = end;
}
