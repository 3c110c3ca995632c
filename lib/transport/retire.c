/* SPDX-License-Identifier: BSD-3-Clause */
/* Gives finished requests back to the application, in the order of their posting. */
#include "transport/parts.h"

enum {
	PINNED_RECHECK_NS = 10000
};

/* Returns NULL if the CQ has overrun. */
static inline struct uroce_wc *
begin_completion(struct uroce_qp *qp, struct wq *wq, const struct wqe *wqe,
		 enum uroce_wc_opcode opcode, enum uroce_wc_status status)
{
	struct uroce_wc *wc = cq_reserve(wq->cq);

	if (likely(wc))
		*wc = (struct uroce_wc){
			.wr_id = wqe->wr_id,
			.status = status,
			.opcode = opcode,
			.qp_num = qp->qpn,
			.qp_context = qp->context,
		};
	return wc;
}

/* The request that met the fault gets its status, and those behind it are flushed. */
static enum uroce_wc_status
failed_status(enum uroce_wc_status of_fault, bool *is_reported)
{
	const bool is_first = !*is_reported;

	*is_reported = true;
	return is_first && of_fault ? of_fault : UROCE_WC_WR_FLUSH_ERR;
}

/* Returns false if its completion was lost. */
static inline bool
retire_send(struct uroce_qp *qp, struct send_wqe *wqe, enum uroce_wc_status status)
{
	if (!status && !(wqe->flags & UROCE_SEND_SIGNALED)) {
		wq_retire(&qp->sq, &wqe->head, false);
		return true;
	}

	struct uroce_wc *wc = begin_completion(qp, &qp->sq, &wqe->head,
					       work_table[wqe->opcode].completion, status);

	if (wc && !status)
		wc->byte_len = wqe->head.length;
	wq_retire(&qp->sq, &wqe->head, wc);
	return wc;
}

/* A copy sent again can still be in the transmit ring when the first is acknowledged. */
static inline bool
waits_for_mbufs(struct uroce_qp *qp, const struct send_wqe *wqe)
{
	if (likely(!wqe->pins))
		return false;
	qp->transport->wants_memory = true;
	qp->retire_at_ns = qp->transport->now_ns + PINNED_RECHECK_NS;
	return true;
}

/* Returns false if a completion was lost. */
static inline bool
retire_acked(struct uroce_qp *qp)
{
	bool is_whole = true;

	while (wq_retired(&qp->sq) != qp->req.acked) {
		struct send_wqe *wqe = sq_entry(qp, wq_retired(&qp->sq));

		if (waits_for_mbufs(qp, wqe))
			break;
		is_whole &= retire_send(qp, wqe, UROCE_WC_SUCCESS);
	}
	return is_whole;
}

void
retire_sends(struct uroce_qp *qp)
{
	if (unlikely(!retire_acked(qp)))
		qp_fail(qp, FAULT_CQ_OVERRUN);
}

bool
retire_receive(struct uroce_qp *qp, const struct packet *packet, uint32_t length)
{
	const uint32_t flags = packet->op->flags;
	struct wqe *wqe = wq_entry(&qp->rq, wq_retired(&qp->rq));
	struct uroce_wc *wc = begin_completion(
		qp, &qp->rq, wqe, flags & OP_SEND ? UROCE_WC_RECV : UROCE_WC_RECV_RDMA_WITH_IMM,
		UROCE_WC_SUCCESS);

	if (unlikely(!wc)) {
		qp_fail(qp, FAULT_CQ_OVERRUN);
		return false;
	}
	wc->byte_len = length;
	wc->src_qp = qp->attr.dest_qp_num;
	if (flags & OP_IMMDT) {
		wc->imm_data = PACKET_HEADER(packet, immdt)->value;
		wc->wc_flags = UROCE_WC_WITH_IMM;
	}
	wq_retire(&qp->rq, wqe, true);
	return true;
}

static void
flush_sends(struct uroce_qp *qp)
{
	struct requester *req = &qp->req;
	struct send_wqe *wqe;

	retire_acked(qp);
	while ((wqe = wq_oldest(&qp->sq)) && wq_retired(&qp->sq) == req->acked &&
	       !waits_for_mbufs(qp, wqe)) {
		retire_send(qp, wqe,
			    failed_status(fault_table[qp->fault].send_status,
					  &qp->send_fault_reported));
		req->sending = req->started = ++req->acked;
	}
}

void
retire_flush(struct uroce_qp *qp)
{
	if (qp->is_abandoned)
		return;
	flush_sends(qp);
	for (struct wqe *wqe; (wqe = wq_oldest(&qp->rq));) {
		const enum uroce_wc_status status =
			failed_status(fault_table[qp->fault].recv_status, &qp->recv_fault_reported);

		wq_retire(&qp->rq, wqe, begin_completion(qp, &qp->rq, wqe, UROCE_WC_RECV, status));
	}
}

bool
qp_is_pinned(const struct uroce_qp *qp)
{
	for (uint32_t i = wq_retired(&qp->sq); i != wq_posted(&qp->sq); i++)
		if (sq_entry(qp, i)->pins)
			return true;
	return false;
}
