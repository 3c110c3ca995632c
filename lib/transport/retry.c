/* SPDX-License-Identifier: BSD-3-Clause */
/* When an answer is overdue, or says no: going back to the oldest unacknowledged packet. */
#include "transport/parts.h"

enum {
	TIMEOUT_UNIT_NS = 4096,
	ENDLESS_RNR_RETRIES = 7,
	PROBES_PER_LAST_RNR_WAIT = 500,
	/* Packets that have asked for no ACK wait a quarter of the timeout for one that does. */
	UNASKED_SHIFT = 2,
	ROUND_TRIPS_PER_PROBE = 2,
	/* Stands in for a round trip until one has been measured. */
	REORDER_WAITS_PER_GUESS = 32,
	MOST_PROBE_DOUBLINGS = 24,
	MOST_RTT_NS = 1000000000,
};

static uint64_t
timeout_ns(const struct uroce_qp *qp)
{
	return qp->is_reliable ? (uint64_t)TIMEOUT_UNIT_NS << qp->attr.timeout
			       : UNRELIABLE_PATIENCE_NS;
}

/* Long enough for a NAK to come first, if the peer holds early packets as we do. */
static inline uint64_t
answer_wait_ns(const struct uroce_qp *qp)
{
	const uint64_t reorder_ns = qp->transport->early_pool.wait_ns;
	const uint64_t rtt_ns = qp->req.window.smooth_rtt_ns;

	return ROUND_TRIPS_PER_PROBE * (rtt_ns ? rtt_ns : REORDER_WAITS_PER_GUESS * reorder_ns) +
	       reorder_ns;
}

static inline uint64_t
first_probe_wait_ns(const struct uroce_qp *qp)
{
	return RTE_MAX(answer_wait_ns(qp), (uint64_t)qp->transport->least_probe_ns);
}

/* Where packets take no time at all there is no measure for a wait, and the timeout has to do. */
static inline void
restart_probe_timer(struct uroce_qp *qp)
{
	struct requester *req = &qp->req;
	const uint64_t wait_ns = first_probe_wait_ns(qp) << req->loss_probes;

	req->probe_ns =
		req->charged && qp->attr.timeout && wait_ns ? qp_now_ns(qp) + wait_ns : NEVER;
}

/* A peer that was away, or an ACK that was lost, says little of the next round trip. */
void
retry_measure(struct uroce_qp *qp)
{
	struct window *window = &qp->req.window;
	const uint64_t rtt_ns = RTE_MIN(qp_now_ns(qp) - window->timed_ns, (uint64_t)MOST_RTT_NS);

	window_note_rtt(window,
			window->smooth_rtt_ns ? RTE_MIN(rtt_ns, first_probe_wait_ns(qp)) : rtt_ns);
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
	restart_probe_timer(qp);
}

/* One ACK may answer several probes, so only the ACK of a later packet shows that none is out. */
static void
suspect_loss(struct requester *req)
{
	if ((int32_t)(req->unacked_psn - req->probed_psn) > 0)
		req->unanswered_probes = 0;
	req->stale_probes = req->unanswered_probes;
	req->suspect_psn = req->next_psn;
	req->suspects_loss = true;
}

/* The probe follows our packets, so its ACK tells for certain how far they have got. */
static void
ask(struct uroce_qp *qp, enum counter counter)
{
	struct requester *req = &qp->req;

	if (!req->suspects_loss)
		suspect_loss(req);
	req->loss_probes += req->loss_probes < MOST_PROBE_DOUBLINGS;
	qp_probe(qp, counter);
}

void
retry_ask_for_ack(struct uroce_qp *qp)
{
	qp->req.is_unasked = false;
	ask(qp, COUNTER_late_ack_requests);
	retry_restart_timer(qp);
}

/* QPs that lose packets together ask together, and all but the first few wait for their turn. */
void
retry_probe(struct uroce_qp *qp)
{
	qp->owes_probe = !outbox_room(&qp->transport->net->outbox);
	if (qp->owes_probe) {
		qp->req.probe_ns = NEVER;
		return;
	}
	if (qp->req.is_unasked) {
		retry_ask_for_ack(qp);
		return;
	}
	ask(qp, COUNTER_loss_probes);
	restart_probe_timer(qp);
}

/* An answer that has come meanwhile has set the timer anew, or left nothing in flight. */
void
retry_probe_late(struct uroce_qp *qp)
{
	qp->owes_probe = false;
	if (qp->req.charged && qp->req.probe_ns == NEVER)
		retry_probe(qp);
}

void
retry_end_silence(struct uroce_qp *qp)
{
	if (!qp->req.is_prompted)
		retry_restart_timer(qp);
	restart_probe_timer(qp);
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
	req->suspects_loss = false;
	req->is_prompted = false;
	req->probe_ns = NEVER;
	req->window.timed_ns = 0;
	qp_drop_held(qp, &req->early, COUNTER_drop_early_response);
	if (req->credits != UNLIMITED_CREDITS)
		req->credits = 0; /* until the next ACK says how many there are */
	requester_recharge(qp);
}

void
retry_on_new_path(struct uroce_qp *qp)
{
	qp->req.retries = qp->req.loss_probes = 0;
	qp->req.is_recovering = qp->req.is_prompted = false;
	qp->req.window = (struct window){ .size = qp->req.window.size };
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

/* What a probe has brought to light takes no retry, and leaves the timeout as it is. */
void
retry_after_loss(struct uroce_qp *qp)
{
	window_shrink_after_loss(&qp->req.window);
	if (!qp->req.suspects_loss) {
		retry_or_fail(qp, FAULT_NO_ANSWER);
		return;
	}
	qp_count(qp, COUNTER_probed_losses);
	go_back(qp);
	qp->req.is_recovering = qp->req.is_prompted = true;
}

/* An older probe went ahead of the suspected packets, so its answer only shows that the peer runs.
 */
void
retry_after_repeated_ack(struct uroce_qp *qp)
{
	struct requester *req = &qp->req;
	const uint64_t wait_ns = first_probe_wait_ns(qp);

	if (!req->stale_probes) {
		req->unanswered_probes = 0;
		retry_after_loss(qp);
		return;
	}
	req->stale_probes--;
	req->loss_probes -= req->loss_probes > 0;
	if (wait_ns)
		req->probe_ns = qp_now_ns(qp) + wait_ns;
}

/* The peer's timer is a minimum, and a few short waits pass while its program waits for a core. */
static uint64_t
rnr_wait_ns(const struct uroce_qp *qp, unsigned int timer_code)
{
	const uint64_t asked_ns = aeth_rnr_delay_ns(timer_code);
	const bool is_last = qp->attr.rnr_retry > 1 && qp->req.rnr_retries == qp->attr.rnr_retry;
	const uint64_t last_ns = (uint64_t)qp->transport->least_probe_ns * PROBES_PER_LAST_RNR_WAIT;

	return is_last ? RTE_MAX(asked_ns, last_ns) : asked_ns;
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
	req->retries = req->loss_probes = 0; /* the peer has answered */
	req->is_recovering = false;
	req->is_rnr_waiting = true;
	req->timer_ns = qp_now_ns(qp) + rnr_wait_ns(qp, timer_code);
}

static bool
link_is_stuck(const struct uroce_qp *qp)
{
	const struct outbox *outbox = &qp->transport->net->outbox;

	return outbox->framed && qp_now_ns(qp) - outbox->last_sent_ns >= timeout_ns(qp);
}

void
retry_time_out(struct uroce_qp *qp)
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
	if (qp->req.is_rnr_waiting ||
	    (cause == FAULT_NO_ANSWER && !qp->req.charged && !qp->req.is_prompted)) {
		qp->req.is_rnr_waiting = false;
		retry_restart_timer(qp);
		return;
	}
	qp_count(qp, COUNTER_timeouts);
	requester_set_unheard(qp, true);
	window_shrink_after_timeout(&qp->req.window);
	neighbour_insist(&transport->net->neighbours, qp->path.next_hop, qp_now_ns(qp));
	retry_or_fail(qp, cause);
}
