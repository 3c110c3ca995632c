/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A train is a run of packets that differ only in their PSN and payload, each of which follows on
 * from the last. One chain of mbufs stands for them all: it is in a burst once for each packet, and
 * has as many references. `perf/compare udp-write` shows the gain.
 */
#ifndef UROCE_LINK_TRAIN_H
#define UROCE_LINK_TRAIN_H

#include "link/seal.h"
#include "wire/frame.h"
#include "wire/psn.h"

/* Whether a frame that a link with `takes_trains` is given stands for more than one packet. */
static inline bool
train_goes_on(const struct rte_mbuf *frame)
{
	return rte_mbuf_refcnt_read(frame) > 1;
}

/* No other thread knows of the chain, so its references need no atomics. */
static inline void
train_lengthen(struct rte_mbuf *frame, int packets)
{
	const uint16_t references = rte_mbuf_refcnt_read(frame) + packets;

	for (struct rte_mbuf *part = frame; part; part = part->next)
		rte_mbuf_refcnt_set(part, references);
}

/* Makes the frame that of a later packet, and gives up those before. Negative steps undo it. */
static inline void
train_step(struct rte_mbuf *frame, int steps)
{
	uint8_t *ip = rte_pktmbuf_mtod_offset(frame, uint8_t *, seal_ip_offset(frame));
	struct bth *bth = (struct bth *)(ip + own_ip_udp_size(ip));
	const uint32_t word = rte_be_to_cpu_32(bth->psn);
	struct rte_mbuf *payload = frame->next;

	bth->psn = rte_cpu_to_be_32((word & ~PSN_MASK) | ((word + steps) & PSN_MASK));
	payload->buf_addr = (uint8_t *)payload->buf_addr + (ptrdiff_t)steps * payload->data_len;
	train_lengthen(frame, -steps);
}

#endif
