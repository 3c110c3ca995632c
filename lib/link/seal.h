/* SPDX-License-Identifier: BSD-3-Clause */
/* Frames whose ICRC is left to the link, which computes it in the copy that it makes anyway. */
#ifndef UROCE_LINK_SEAL_H
#define UROCE_LINK_SEAL_H

#include "base/copy.h"
#include "link/attachment.h"
#include "wire/headers.h"
#include "wire/icrc.h"

#include <rte_mbuf.h>

static inline void
seal_leave_to_link(struct rte_mbuf *frame, uint16_t ip_offset)
{
	frame->l2_len = ip_offset;
}

/* Where such a frame has its IP header; 0 for any other that is being sent. */
static inline uint16_t
seal_ip_offset(const struct rte_mbuf *frame)
{
	return frame->l2_len;
}

/* For a copy of such a frame, whose `length` runs from the IP header to the ICRC. */
static inline void
seal_in_place(uint8_t *ip, uint32_t length)
{
	icrc_store(ip + length - ICRC_SIZE, icrc_begin(ip, length - ICRC_SIZE));
}

/* A payload that is sent in place may still be in DRAM, so the one before it has it fetched. */
static inline const uint8_t *
seal_next_payload(struct rte_mbuf *const *frames, uint16_t count)
{
	const struct rte_mbuf *own = frames[0]->next;

	if (count > 1 && frames[1] == frames[0]) /* a train */
		return rte_pktmbuf_mtod_offset(own, uint8_t *, own->data_len);
	for (uint16_t i = 1; i < count; i++)
		if (frames[i]->next)
			return rte_pktmbuf_mtod(frames[i]->next, uint8_t *);
	return rte_pktmbuf_mtod(own, uint8_t *);
}

/* icrc_kernel->copy() for a guarded payload. Returns false if that has gone since it was attached.
 */
bool seal_copy_guarded(uint32_t *crc, const struct rte_mbuf *payload, const uint8_t *ahead,
		       uint8_t *to, const uint8_t *to_ahead);

/*
 * Copies the first of `frames` but for its first `skip` bytes, and fills in the ICRC. Meanwhile it
 * fetches the memory `stride` bytes further on, for the next. Returns the end of the copy. A
 * frame whose payload has gone becomes zeros, which no peer takes.
 */
static inline uint8_t *
seal_copy(uint8_t *to, size_t stride, struct rte_mbuf *const *frames, uint16_t count,
	  uint16_t ip_offset, uint16_t skip)
{
	const struct rte_mbuf *payload = frames[0]->next;
	const uint8_t *head = rte_pktmbuf_mtod(frames[0], uint8_t *);
	const uint16_t head_length = frames[0]->data_len - (payload ? 0 : ICRC_SIZE);
	uint8_t *const start = to;
	uint32_t crc = icrc_begin(head + ip_offset, head_length - ip_offset);

	copy_short(to, head + skip, head_length - skip);
	to += head_length - skip;
	if (payload) {
		const uint8_t *pad = rte_pktmbuf_mtod(payload->next, uint8_t *);
		const uint16_t pad_length = payload->next->data_len - ICRC_SIZE;
		const uint8_t *ahead = seal_next_payload(frames, count);

		if (likely(!pages_are_guarded(attachment_of(payload)->pages)))
			crc = icrc_kernel->copy(crc, rte_pktmbuf_mtod(payload, uint8_t *),
						payload->data_len, ahead, to, to + stride);
		else if (!seal_copy_guarded(&crc, payload, ahead, to, to + stride))
			return (uint8_t *)memset(start, 0, frames[0]->pkt_len - skip) +
			       frames[0]->pkt_len - skip;
		to += payload->data_len;
		if (pad_length) {
			crc = icrc_extend(crc, pad, pad_length);
			to = mempcpy(to, pad, pad_length);
		}
	}
	icrc_store(to, crc);
	return to + ICRC_SIZE;
}

#endif
