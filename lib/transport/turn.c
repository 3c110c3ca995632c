/* SPDX-License-Identifier: BSD-3-Clause */
/* A QP's turn on the link: its answers and requests, as far as its rate allows. */
#include "transport/parts.h"

static inline bool
has_requests(const struct uroce_qp *qp)
{
	return !qp->req.is_rnr_waiting && qp->req.sending != sq_limit(qp);
}

static inline enum qp_queue
transmit_answers(struct uroce_qp *qp)
{
	if (!qp->resp.reply && !qp->resp.owed)
		return QP_IDLE;
	if (unlikely(!path_use(&qp->path, qp->transport->net)))
		return QP_PARKED;
	return answers_send(qp) ? QP_RUNNABLE : QP_IDLE;
}

static inline enum qp_queue
more_urgent(enum qp_queue first, enum qp_queue second)
{
	return first == QP_IDLE || second == QP_RUNNABLE ? second : first;
}

/* The ACK is shorter than the requests, and so can end their datagram. */
static enum qp_queue
transmit_ack_last(struct uroce_qp *qp)
{
	const enum qp_queue queue = has_requests(qp) ? requester_send(qp) : QP_IDLE;

	return more_urgent(queue, transmit_answers(qp));
}

/* Each side may send one packet past `stop_bytes`, so that neither starves the other. */
static inline enum qp_queue
transmit(struct uroce_qp *qp)
{
	if (qp->resp.reply == REPLY_ACK && !qp->resp.owed && qp->transport->spares_acks)
		return transmit_ack_last(qp);

	const enum qp_queue queue = transmit_answers(qp);

	return has_requests(qp) ? more_urgent(queue, requester_send(qp)) : queue;
}

/* An ACK does not wait for the rate, unless it has to stay behind an answer that does. */
static enum qp_queue
wait_for_pace(struct uroce_qp *qp)
{
	if (qp->resp.owed || has_requests(qp)) {
		qp->paced_until_ns = qp->pace.next_ns;
		qp->pace.lag_ns = MOST_PACE_LAG_NS;
	}
	return qp->resp.owed ? QP_IDLE : transmit_answers(qp);
}

static enum qp_queue
transmit_at(struct uroce_qp *qp, uint32_t rate_kbps)
{
	struct transport *transport = qp->transport;
	const uint64_t now_ns = qp_now_ns(qp), room = pace_room(&qp->pace, rate_kbps, now_ns);
	const uint64_t start_bytes = transport->sent_bytes, stop_bytes = transport->stop_bytes;

	if (!room)
		return wait_for_pace(qp);
	transport->stop_bytes = RTE_MIN(stop_bytes, start_bytes + room);

	const enum qp_queue queue = transmit(qp);

	transport->stop_bytes = stop_bytes;
	pace_charge(&qp->pace, transport->sent_bytes - start_bytes, queue == QP_RUNNABLE, now_ns);
	return queue == QP_RUNNABLE && qp->pace.next_ns > now_ns ? wait_for_pace(qp) : queue;
}

static __rte_noinline enum qp_queue
transmit_with_care(struct uroce_qp *qp)
{
	if (qp->owes_cnp)
		congestion_notify(qp);
	if (qp->owes_probe)
		retry_probe_late(qp);
	dcqcn_advance(&qp->dcqcn, qp_now_ns(qp));

	const uint32_t rate_kbps = slower_of(qp->dcqcn.rate_kbps, qp->attr.rate_limit);

	qp->paced_until_ns = NEVER;
	return rate_kbps ? transmit_at(qp, rate_kbps) : transmit(qp);
}

enum qp_queue
qp_transmit(struct uroce_qp *qp)
{
	const uint64_t start_bytes = qp->transport->sent_bytes;
	const enum qp_queue queue =
		unlikely(qp->owes_cnp | qp->owes_probe | qp->dcqcn.rate_kbps | qp->attr.rate_limit)
			? transmit_with_care(qp)
			: transmit(qp);

	meter_add(&qp->meter, qp->transport->sent_bytes - start_bytes, qp_now_ns(qp));
	return queue;
}
