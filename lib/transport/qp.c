/* SPDX-License-Identifier: BSD-3-Clause */
/* A QP's states, and which of its parts each event goes to. */
#include "transport/parts.h"

#include <stdlib.h>

static void
stop_requester(struct uroce_qp *qp)
{
	struct requester *req = &qp->req;

	req->sending = req->acked;
	req->next_psn = req->unacked_psn;
	req->timer_ns = NEVER;
	requester_recharge(qp);
}

static void
reset(struct uroce_qp *qp)
{
	stop_requester(qp);
	path_close(&qp->path);
	free(qp->resp.answers);
	wq_reset(&qp->sq);
	wq_reset(&qp->rq);
	qp->req = (struct requester){ .credits = UNLIMITED_CREDITS, .timer_ns = NEVER };
	qp->resp = (struct responder){ 0 };
	qp->attr = (struct uroce_qp_attr){ .port_num = 1, .sq_psn = qp->attr.sq_psn };
	qp->retire_at_ns = NEVER;
	qp->fault = FAULT_NONE;
	qp->key_verdict = KEY_GRANTED;
	qp->is_abandoned = false;
	qp->send_fault_reported = false;
	qp->recv_fault_reported = false;
}

void
qp_enter(struct uroce_qp *qp, enum uroce_qp_state state)
{
	const enum uroce_qp_state from = qp_state(qp);

	if (state == UROCE_QPS_RESET) {
		reset(qp);
	} else if (state == UROCE_QPS_RTR) {
		qp->mtu_shift = __builtin_ctz(uroce_mtu_bytes(qp->attr.path_mtu));
		qp->resp.expected_psn = qp->attr.rq_psn;
	} else if (state == UROCE_QPS_RTS && from == UROCE_QPS_RTR) {
		qp->req.unacked_psn = qp->req.next_psn = qp->req.fresh_psn = qp->attr.sq_psn;
	} else if (state == UROCE_QPS_ERR) {
		stop_requester(qp);
	}
	qp->can_read = qp->attr.max_rd_atomic;
	qp->state = state;
	/* With the fence in uroce_post_recv(): it sees ERR, or the flush sees its receive. */
	atomic_thread_fence(memory_order_seq_cst);
	if (state == UROCE_QPS_SQD && !qp->req.is_rnr_waiting && qp->req.acked == qp->req.started)
		qp->req.timer_ns = NEVER;
}

void
qp_fail(struct uroce_qp *qp, enum fault fault)
{
	if (qp->fault)
		return;
	qp->fault = fault;
	if (fault != FAULT_ASKED)
		qp_count(qp, COUNTER_qp_failures);
	/* A NAK needs the answers before it to arrive, or the peer would retry instead. */
	if (qp->resp.reply != REPLY_FATAL_NAK)
		answers_cancel(qp, 0);
	qp_enter(qp, UROCE_QPS_ERR);
	retire_flush(qp);
}

void
qp_abandon(struct uroce_qp *qp)
{
	qp->is_abandoned = true;
	qp_fail(qp, FAULT_ASKED);
}

static inline enum counter
check_packet(const struct uroce_qp *qp, const struct packet *packet, const struct uroce_gid *source)
{
	const enum uroce_qp_state state = qp_state(qp);

	if (unlikely(state < UROCE_QPS_RTR || state == UROCE_QPS_ERR))
		return COUNTER_drop_qp_state;
	if (unlikely(!gid_equal(source, &qp->path.destination)))
		return COUNTER_drop_wrong_source;
	/* We are a full member of the default partition, so any member of it may talk to us. */
	if (unlikely((packet->bth->pkey | RTE_BE16(PKEY_FULL_MEMBER)) != RTE_BE16(PKEY_DEFAULT)))
		return COUNTER_drop_bad_pkey;
	if (unlikely((packet->bth->opcode & TRANSPORT_MASK) != TRANSPORT_RC))
		return packet->bth->opcode == OPCODE_CNP ? COUNTER_drop_cnp
							 : COUNTER_drop_wrong_transport;
	if (unlikely(state == UROCE_QPS_RTR && packet->op->flags & OP_RESPONSE))
		return COUNTER_drop_qp_state;
	return NO_DROP;
}

void
qp_receive(struct uroce_qp *qp, const struct packet *packet, const struct uroce_gid *source)
{
	const enum counter drop = check_packet(qp, packet, source);

	if (unlikely(drop != NO_DROP))
		qp_count(qp, drop);
	else if (packet->op->flags & OP_RESPONSE)
		completer_receive(qp, packet);
	else
		responder_receive(qp, packet);
}

void
qp_wake(struct uroce_qp *qp)
{
	if (unlikely(qp->fault))
		retire_flush(qp);
	else if (qp->req.timer_ns == NEVER)
		retry_restart_timer(qp);
}

void
qp_expire(struct uroce_qp *qp)
{
	const uint64_t now_ns = qp->transport->now_ns;

	if (qp->retire_at_ns <= now_ns) {
		qp->retire_at_ns = NEVER;
		if (qp->fault)
			retire_flush(qp);
		else
			retire_sends(qp);
	}
	if (qp->req.timer_ns <= now_ns)
		retry_expire(qp);
}

enum qp_queue
qp_transmit(struct uroce_qp *qp)
{
	struct transport *transport = qp->transport;
	const bool answers = qp->resp.reply || qp->resp.owed;
	const bool requests = !qp->req.is_rnr_waiting && qp->req.sending != sq_limit(qp);
	bool has_more = false;

	if (!answers && !requests)
		return QP_IDLE;
	if (unlikely(!path_is_ready(&qp->path))) {
		neighbour_doubt(&transport->net->neighbours, qp->path.next_hop, transport->now_ns);
		return QP_PARKED;
	}
	if (answers)
		has_more = answers_send(qp);
	if (requests)
		has_more |= requester_send(qp);
	return has_more ? QP_RUNNABLE : QP_IDLE;
}
