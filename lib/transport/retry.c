/* SPDX-License-Identifier: BSD-3-Clause */
/* When an answer is overdue, or says no: going back to the oldest unacknowledged packet. */
#include "transport/parts.h"

enum {
	TIMEOUT_UNIT_NS = 4096,
	ENDLESS_RNR_RETRIES = 7,
	/* Packets that have asked for no ACK wait a quarter of the timeout for one that does. */
	UNASKED_SHIFT = 2,
};

static uint64_t
timeout_ns(const struct uroce_qp *qp)
{
	return qp->is_reliable ? (uint64_t)TIMEOUT_UNIT_NS << qp->attr.timeout
			       : UNRELIABLE_PATIENCE_NS;
}

/* It also runs for requests that have not left yet, or a dead link would hang them. */
void
retry_restart_timer(struct uroce_qp *qp)
{
	const bool runs = (qp->attr.timeout || !qp->is_reliable) && qp->req.acked != sq_limit(qp);

	qp->req.is_unasked &= qp->req.charged > 0;
	qp->req.timer_ns =
		runs ? qp_now_ns(qp) + (timeout_ns(qp) >> (qp->req.is_unasked ? UNASKED_SHIFT : 0))
		     : NEVER;
}

void
retry_ask_for_ack(struct uroce_qp *qp)
{
	qp->req.is_unasked = false;
	qp_probe(qp, COUNTER_late_ack_requests);
	retry_restart_timer(qp);
}

static void
go_back(struct uroce_qp *qp)
{
	struct requester *req = &qp->req;

	req->sending = req->acked;
	req->next_psn = req->unacked_psn;
	req->reads = 0;
	req->is_probing = false;
	req->is_unasked = false;
	if (req->credits != UNLIMITED_CREDITS)
		req->credits = 0; /* until the next ACK says how many there are */
	requester_recharge(qp);
}

void
retry_on_new_path(struct uroce_qp *qp)
{
	qp->req.retries = 0;
	qp->req.is_recovering = false;
	if (qp->req.is_rnr_waiting)
		return;
	if (qp->req.charged)
		go_back(qp);
	retry_restart_timer(qp);
}

static void
retry_or_fail(struct uroce_qp *qp, enum fault fault)
{
	if (qp->req.retries++ >= qp->attr.retry_cnt) {
		if (qp->attr.path_mig_state == UROCE_MIG_ARMED)
			migrate_to_alternate(qp);
		else
			qp_fail(qp, fault);
		return;
	}
	go_back(qp);
	qp->req.is_recovering = true;
	retry_restart_timer(qp);
}

void
retry_after_loss(struct uroce_qp *qp)
{
	retry_or_fail(qp, FAULT_NO_ANSWER);
}

void
retry_after_rnr(struct uroce_qp *qp, unsigned int timer_code)
{
	struct requester *req = &qp->req;

	if (qp->attr.rnr_retry != ENDLESS_RNR_RETRIES && req->rnr_retries++ >= qp->attr.rnr_retry) {
		qp_fail(qp, FAULT_NO_RECEIVE);
		return;
	}
	go_back(qp);
	req->retries = 0; /* the peer has answered */
	req->is_recovering = false;
	req->is_rnr_waiting = true;
	req->timer_ns = qp_now_ns(qp) + aeth_rnr_delay_ns(timer_code);
}

static bool
link_is_stuck(const struct uroce_qp *qp)
{
	const struct outbox *outbox = &qp->transport->net->outbox;

	return outbox->framed && qp_now_ns(qp) - outbox->last_sent_ns >= timeout_ns(qp);
}

void
qp_expire(struct uroce_qp *qp)
{
	struct transport *transport = qp->transport;

	if (!qp->is_reliable) {
		/* One that waits for a neighbour finds out in its turn whether it has waited
		 * enough. */
		if (link_is_stuck(qp))
			requester_discard(qp);
		retry_restart_timer(qp);
		return;
	}
	if (qp->req.is_unasked) {
		retry_ask_for_ack(qp);
		return;
	}

	const enum fault cause = link_is_stuck(qp)		  ? FAULT_LINK_STUCK
				 : qp->path.next_hop->is_resolved ? FAULT_NO_ANSWER
								  : FAULT_NO_NEIGHBOUR;

	/* With nothing in flight on a working link, the QP has only been waiting for its turn. */
	if (qp->req.is_rnr_waiting || (cause == FAULT_NO_ANSWER && !qp->req.charged)) {
		qp->req.is_rnr_waiting = false;
		retry_restart_timer(qp);
		return;
	}
	qp_count(qp, COUNTER_timeouts);
	requester_set_unheard(qp, true);
	neighbour_insist(&transport->net->neighbours, qp->path.next_hop, qp_now_ns(qp));
	retry_or_fail(qp, cause);
}
