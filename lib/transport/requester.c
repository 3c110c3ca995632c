/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns send requests into packets, as far as the window and the peer's limits allow. */
#include "transport/emit.h"

enum step {
	STEP_SENT,
	STEP_NO_ROOM,
	STEP_WAITS, /* for a response, which will give the QP another turn */
};

/* The state of one call of requester_send(). */
struct turn {
	struct bth *last; /* still open to change, as the ICRC comes later */
	uint32_t allowance;
};

/* A request fails in its turn, when those before it have been acknowledged. */
static enum step
refuse_key(struct uroce_qp *qp, const struct sg_cursor *cursor)
{
	if (qp->req.sending == qp->req.acked)
		qp_fail(qp, qp_blame_key(qp, cursor, FAULT_LOCAL_KEY));
	return STEP_WAITS;
}

static inline bool
start_request(struct uroce_qp *qp, struct send_wqe *wqe)
{
	const bool fetches = work_awaits_response(&work_table[wqe->opcode]);
	const uint32_t packets = qp_packets_for(qp, wqe->head.length);

	/* Nothing of a message leaves unless all of it can. A lone packet is checked as it is
	 * built. */
	if (fetches || (packets > 1 && !(wqe->flags & UROCE_SEND_INLINE))) {
		struct sg_cursor cursor =
			sg_start(qp->pd, wqe->sges, 0, fetches ? UROCE_ACCESS_LOCAL_WRITE : 0);

		if (unlikely(!sg_check(&cursor, wqe->head.length))) {
			refuse_key(qp, &cursor);
			return false;
		}
	}
	wqe->first_psn = qp->req.next_psn;
	wqe->end_psn = wqe->first_psn + packets;
	qp->req.started++;
	return true;
}

static inline void
finish_packet(struct uroce_qp *qp, struct turn *turn, struct emit *emit, const struct send_wqe *wqe,
	      uint32_t psns)
{
	struct requester *req = &qp->req;

	emit_finish(emit, qp);
	turn->last = emit->bth;
	turn->allowance -= RTE_MIN(psns, turn->allowance);
	if (unlikely(req->next_psn != req->fresh_psn))
		qp_count(qp, COUNTER_retransmits);
	req->next_psn += psns;
	if ((int32_t)(req->next_psn - req->fresh_psn) > 0)
		req->fresh_psn = req->next_psn;
	if (req->next_psn == wqe->end_psn)
		req->sending++;
}

static inline void
write_reth(struct emit *emit, const struct send_wqe *wqe, uint32_t offset, uint32_t length)
{
	*EMIT_HEADER(emit, reth) = (struct reth){
		.addr = rte_cpu_to_be_64(wqe->remote_addr + offset),
		.rkey = rte_cpu_to_be_32(wqe->rkey),
		.length = rte_cpu_to_be_32(length),
	};
}

static inline void
write_atomiceth(struct emit *emit, const struct send_wqe *wqe)
{
	const bool swaps = wqe->opcode == UROCE_WR_ATOMIC_CMP_AND_SWP;

	*EMIT_HEADER(emit, atomiceth) = (struct atomiceth){
		.addr = rte_cpu_to_be_64(wqe->remote_addr),
		.rkey = rte_cpu_to_be_32(wqe->rkey),
		.swap_add = rte_cpu_to_be_64(swaps ? wqe->swap : wqe->compare_add),
		.compare = rte_cpu_to_be_64(swaps ? wqe->compare_add : 0),
	};
}

/* A READ request takes a PSN for each packet of its response. */
static inline enum step
send_fetch(struct uroce_qp *qp, struct turn *turn, struct send_wqe *wqe)
{
	struct requester *req = &qp->req;
	const uint32_t offset = (req->next_psn - wqe->first_psn) << qp->mtu_shift;
	uint32_t psns = piece_rest(req, wqe, req->next_psn);
	struct emit emit;

	/* One is let through if SQD has taken the depth to 0 under requests already posted. */
	if (req->next_psn != req->unacked_psn &&
	    (psns > turn->allowance || req->reads >= qp->attr.max_rd_atomic))
		return STEP_WAITS;
	if (!emit_begin(&emit, qp, work_table[wqe->opcode].operations[true][true], req->next_psn,
			0))
		return STEP_NO_ROOM;
	/* With no response to wait for, ask for what fits. So only one cut is ever in flight. */
	if (unlikely(psns > turn->allowance) && req->next_psn == req->fresh_psn) {
		psns = turn->allowance;
		req->cut_psn = req->next_psn + psns;
	}
	if (emit.op->flags & OP_RETH)
		write_reth(&emit, wqe, offset,
			   RTE_MIN(wqe->head.length - offset, psns << qp->mtu_shift));
	else
		write_atomiceth(&emit, wqe);
	emit.bth->psn |= RTE_BE32(BTH_ACK_REQUEST);
	req->reads++;
	finish_packet(qp, turn, &emit, wqe, psns);
	return STEP_SENT;
}

/* Out of credits, wait for the ACKs that bring more; if none is coming, a lone packet asks. */
static inline bool
waits_for_credit(struct uroce_qp *qp, enum operation operation)
{
	if (likely(qp->req.credits) || !(opcode_table[operation].flags & OP_TAKES_RECEIVE))
		return false;
	qp_count(qp, COUNTER_credit_stalls);
	return qp->req.next_psn != qp->req.unacked_psn;
}

static inline void
spend_credit(struct requester *req)
{
	if (!req->credits)
		req->is_probing = true;
	else if (req->credits != UNLIMITED_CREDITS)
		req->credits--;
}

static inline enum step
send_data(struct uroce_qp *qp, struct turn *turn, struct send_wqe *wqe)
{
	const struct work_info *work = &work_table[wqe->opcode];
	const uint32_t psn = qp->req.next_psn;
	const uint32_t offset = (psn - wqe->first_psn) << qp->mtu_shift;
	const uint32_t length = RTE_MIN(wqe->head.length - offset, qp_mtu(qp));
	const bool is_last = psn + 1 == wqe->end_psn;
	const enum operation operation = work->operations[!offset][is_last];
	struct emit emit;

	if (waits_for_credit(qp, operation))
		return STEP_WAITS;
	if (!emit_begin(&emit, qp, operation, psn, length))
		return STEP_NO_ROOM;
	if (wqe->flags & UROCE_SEND_INLINE) {
		memcpy(emit_append(&emit, length), (const uint8_t *)wqe->sges + offset, length);
		qp_count(qp, COUNTER_tx_copied);
	} else {
		struct sg_cursor cursor = sg_start(qp->pd, wqe->sges, offset, 0);

		if (unlikely(!emit_payload(&emit, qp, &cursor, length, &wqe->pins)))
			return refuse_key(qp, &cursor);
	}
	if (emit.op->flags & OP_RETH)
		write_reth(&emit, wqe, 0, wqe->head.length);
	if (emit.op->flags & OP_IMMDT)
		EMIT_HEADER(&emit, immdt)->value = wqe->imm_data;
	if (emit.op->flags & OP_TAKES_RECEIVE)
		spend_credit(&qp->req);
	if (is_last && wqe->flags & UROCE_SEND_SIGNALED)
		emit.bth->psn |= RTE_BE32(BTH_ACK_REQUEST);
	if (is_last && wqe->flags & UROCE_SEND_SOLICITED && work->flags & OP_TAKES_RECEIVE)
		emit.bth->flags |= BTH_SOLICITED;
	finish_packet(qp, turn, &emit, wqe, 1);
	return STEP_SENT;
}

static inline enum step
send_packet(struct uroce_qp *qp, struct turn *turn)
{
	struct requester *req = &qp->req;
	struct send_wqe *wqe = sq_entry(qp, req->sending);

	if (!turn->allowance || req->is_probing)
		return STEP_WAITS;
	if (unlikely(wqe->flags & UROCE_SEND_FENCE) && req->reads &&
	    (req->sending == req->started || req->next_psn == wqe->first_psn))
		return STEP_WAITS;
	if (req->sending == req->started && !start_request(qp, wqe))
		return STEP_WAITS;
	if (work_awaits_response(&work_table[wqe->opcode]))
		return send_fetch(qp, turn, wqe);
	return send_data(qp, turn, wqe);
}

/* Nobody waits for another QP's budget, which a dead peer could hold for long. */
static inline uint32_t
allowance(const struct uroce_qp *qp)
{
	const struct transport *transport = qp->transport;
	const int32_t own = (int32_t)(transport->window - qp->req.charged);
	const int32_t shared = (int32_t)(transport->budget - transport->in_flight);
	const int32_t room = RTE_MIN(own, shared);

	return RTE_MAX(room, qp->req.charged ? 0 : 1);
}

bool
requester_send(struct uroce_qp *qp)
{
	struct requester *req = &qp->req;
	const uint32_t limit = sq_limit(qp);
	const bool was_silent = !req->charged;
	struct turn turn = { .allowance = allowance(qp) };
	enum step step = STEP_SENT;

	for (int i = 0; i < LINK_BURST && step == STEP_SENT && req->sending != limit; i++)
		step = send_packet(qp, &turn);
	if (turn.last) {
		/* Whatever stopped us, an ACK is what lets us go on. */
		turn.last->psn |= RTE_BE32(BTH_ACK_REQUEST);
		requester_recharge(qp);
		if (was_silent)
			retry_restart_timer(qp);
	}
	return step != STEP_WAITS && req->sending != limit;
}
