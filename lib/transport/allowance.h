/* SPDX-License-Identifier: BSD-3-Clause */
/* How many packets a requester may send now, by its window and its part of the shared budget. */
#ifndef UROCE_TRANSPORT_ALLOWANCE_H
#define UROCE_TRANSPORT_ALLOWANCE_H

#include "transport/parts.h"

enum {
	MOST_SMALL_PACKETS = 8,
	SLIVERS_PER_FLIGHT = 8,
	/* Beyond this the window limits the rate, and the CPU does not. */
	SLIVER_RTT_NS = 1000000,
};

/* Without this, the QPs that came first would take back all that their own answers set free. */
static inline uint32_t
fair_window(const struct uroce_qp *qp)
{
	const uint32_t senders = qp->transport->senders[qp->req.is_unheard];
	const uint32_t size = qp->req.window.size, budget = qp->transport->budget;

	if (likely(senders * size <= budget))
		return size;

	const uint32_t share = RTE_MAX(budget / senders, (uint32_t)READ_PIECE_PACKETS);

	return RTE_MIN(size, share);
}

/*
 * Nobody waits for another QP's budget, which a dead peer could hold for long: one packet may
 * always leave. Where a few small ones make one datagram, they count as that one.
 */
static inline int32_t
least_allowance(const struct uroce_qp *qp)
{
	const uint32_t most = RTE_MIN(qp->req.window.size, (uint16_t)MOST_SMALL_PACKETS);
	uint32_t count = 0, bytes = 0;

	if (qp->req.charged)
		return 0;
	for (uint32_t i = qp->req.sending;
	     qp->transport->spares_acks && count < most && i != sq_limit(qp); i++, count++) {
		bytes += RTE_MIN(sq_entry(qp, i)->head.length, qp_mtu(qp));
		if (bytes >= qp_mtu(qp))
			break;
	}
	return count ? (int32_t)count : 1;
}

/* In mid-message, the last sliver of a window is not worth the datagram that it would take. */
static inline bool
is_sliver(const struct uroce_qp *qp, int32_t room)
{
	const struct requester *req = &qp->req;

	return room * SLIVERS_PER_FLIGHT <= (int32_t)req->charged &&
	       qp->transport->net->link->takes_trains && req->charged && !req->is_recovering &&
	       req->window.smooth_rtt_ns < SLIVER_RTT_NS && req->sending != req->started &&
	       (int32_t)(sq_entry(qp, req->sending)->end_psn - req->next_psn) > room;
}

/* The latency class may go a quarter over the budget, which the bulk class cannot take from it. */
static inline uint32_t
allowance(const struct uroce_qp *qp)
{
	const struct transport *transport = qp->transport;
	const uint32_t budget =
		transport->budget + (qp_is_latency_class(qp) ? transport->budget / 4 : 0);
	const int32_t own = (int32_t)(fair_window(qp) - qp->req.charged);
	const int32_t shared = (int32_t)(budget - transport->in_flight[qp->req.is_unheard]);
	const int32_t room = RTE_MIN(own, shared);

	if (!qp->is_reliable)
		return qp_burst(qp);
	if (is_sliver(qp, room))
		return 0;
	return likely(room >= MOST_SMALL_PACKETS) ? room : RTE_MAX(room, least_allowance(qp));
}

/*
 * When senders start together, only their first packets meet no queue. So that one asks for an ACK
 * of its own, or the queue would pass for the length of the path, and its losses for random ones.
 * What a reader draws towards itself is bounded by its budget.
 */
static inline bool
sounds_path(const struct uroce_qp *qp)
{
	return unlikely(!qp->req.window.smooth_rtt_ns) && !qp->req.window.timed_ns &&
	       qp->is_reliable && qp->transport->net->link->bits_per_s &&
	       !work_awaits_response(&work_table[sq_entry(qp, qp->req.sending)->kind]);
}

/* A window that has shrunk takes two turns, so that one ACK comes while half is still out. */
static inline int
packets_per_turn(const struct uroce_qp *qp)
{
	const int size = qp->req.window.size;

	if (sounds_path(qp))
		return 1;
	if (likely(size == (int)qp->transport->window))
		return qp_burst(qp);
	return RTE_MIN((size + 1) / 2, qp_burst(qp));
}

#endif
