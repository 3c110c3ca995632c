/* SPDX-License-Identifier: BSD-3-Clause */
/* Puts a path's headers before each packet, and the ICRC behind it. */
#include "net/path.h"
#include "wire/headers.h"
#include "wire/icrc.h"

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

/* The mbuf still starts at the BTH, with the headers before it. */
static inline uint32_t
icrc_of(const struct rte_mbuf *mbuf, const struct path *path, const uint8_t *ahead)
{
	const size_t headers = path->is_ipv6 ? sizeof(struct ipv6_udp) : sizeof(struct ipv4_udp);
	const uint8_t *ip = rte_pktmbuf_mtod(mbuf, uint8_t *) - headers;
	uint32_t crc = path->is_ipv6 ? icrc_begin_ipv6(ip, headers + mbuf->data_len)
				     : icrc_begin_ipv4(ip, headers + mbuf->data_len);

	while ((mbuf = mbuf->next))
		if (mbuf->data_len)
			crc = icrc_kernel->extend(crc, rte_pktmbuf_mtod(mbuf, uint8_t *),
						  mbuf->data_len, ahead);
	return crc;
}

/* A payload that is sent in place may still be in DRAM. `perf/compare nvmf` shows the gain. */
static inline const uint8_t *
next_payload(const struct outbox *outbox, uint16_t index)
{
	const struct rte_mbuf *part = outbox->mbufs[index]->next;

	for (uint16_t i = index + 1; part && i < outbox->count; i++)
		if (outbox->mbufs[i]->next)
			return rte_pktmbuf_mtod(outbox->mbufs[i]->next, uint8_t *);
	return part ? rte_pktmbuf_mtod(part, uint8_t *) : NULL;
}

static inline void
finish_frame(const struct outbox *outbox, uint16_t index)
{
	struct rte_mbuf *mbuf = outbox->mbufs[index];
	const struct path *path = outbox->paths[index];
	struct rte_mbuf *last = rte_pktmbuf_lastseg(mbuf);

	if (!outbox->link_adds_icrc || path->is_local)
		icrc_store(rte_pktmbuf_mtod_offset(last, uint8_t *, last->data_len),
			   icrc_of(mbuf, path, next_payload(outbox, index)));
	last->data_len += ICRC_SIZE;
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
