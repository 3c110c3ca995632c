/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns send requests into packets, as far as the window and the peer's limits allow. */
#include "transport/allowance.h"
#include "transport/emit.h"

enum step {
	STEP_SENT,
	STEP_NO_ROOM,
	STEP_NO_PATH,
	STEP_WAITS, /* for a response, which will give the QP another turn */
};

/* The state of one call of requester_send(). */
struct turn {
	struct bth *last; /* still open to change, as the ICRC comes later */
	uint32_t first_psn, last_psn;
	uint32_t allowance;
	uint32_t steps; /* that are left of it */
	bool is_fresh;	/* it sends nothing again */
};

/* A request fails in its turn, when those before it have been acknowledged. */
static enum step
refuse(struct uroce_qp *qp, struct refusal refusal, enum fault fault)
{
	if (qp->req.sending == qp->req.acked)
		qp_fail(qp, qp_blame(qp, refusal, fault));
	return STEP_WAITS;
}

static enum step
refuse_key(struct uroce_qp *qp, const struct sg_cursor *cursor)
{
	return refuse(qp, (struct refusal){ cursor->verdict, cursor->sge->lkey }, FAULT_LOCAL_KEY);
}

static inline enum step
start_request(struct uroce_qp *qp, struct send_wqe *wqe)
{
	const struct work_info *work = &work_table[wqe->kind];
	const bool fetches = work_awaits_response(work);

	wqe->skew = fetches && qp_packets_for(qp, wqe->head.length) > READ_PIECE_PACKETS
			    ? wqe->remote_addr % WORD_SIZE
			    : 0;

	const uint32_t packets =
		work_is_local(work) ? 0 : qp_packets_for(qp, wqe->head.length + wqe->skew);

	/* Nothing of a message leaves unless all of it can. A lone packet is checked as it is
	 * built. */
	if (fetches || (packets > 1 && !(wqe->flags & UROCE_SEND_INLINE))) {
		struct sg_cursor cursor =
			sg_start(&qp->scope, wqe->sges, 0, fetches ? UROCE_ACCESS_LOCAL_WRITE : 0);

		if (unlikely(!sg_check(&cursor, wqe->head.length)))
			return refuse_key(qp, &cursor);
	}
	if (unlikely(!packets || wqe->kind == WORK_READ_WITH_INV)) {
		const struct refusal refusal = local_execute(qp, wqe);

		if (refusal.verdict)
			return refuse(qp, refusal, FAULT_BIND);
	}
	wqe->first_psn = qp->req.next_psn;
	wqe->end_psn = wqe->first_psn + packets;
	qp->req.started++;
	return STEP_SENT;
}

/* Without ACKs, what has been sent is finished. */
static inline void
assume_acked(struct requester *req)
{
	req->acked = req->sending;
	req->unacked_psn = req->fresh_psn = req->next_psn;
}

static inline void
finish_packet(struct uroce_qp *qp, struct turn *turn, struct emit *emit, const struct send_wqe *wqe,
	      uint32_t psns)
{
	struct requester *req = &qp->req;

	if (emit->op->flags & OP_XRCETH)
		EMIT_HEADER(emit, xrceth)->srq_num = rte_cpu_to_be_32(wqe->remote_queue);
	emit_finish(emit, qp);
	turn->last = emit->bth;
	turn->last_psn = req->next_psn;
	turn->allowance -= RTE_MIN(psns, turn->allowance);
	if (unlikely(req->next_psn != req->fresh_psn))
		qp_count(qp, COUNTER_retransmits);
	req->next_psn += psns;
	if ((int32_t)(req->next_psn - req->fresh_psn) > 0)
		req->fresh_psn = req->next_psn;
	if (req->next_psn == wqe->end_psn)
		req->sending++;
	if (!qp->is_reliable)
		assume_acked(req);
}

static inline void
write_reth(struct emit *emit, const struct send_wqe *wqe, uint32_t offset, uint32_t length)
{
	*EMIT_HEADER(emit, reth) = reth_of(wqe, offset, length);
}

static inline void
write_atomiceth(struct emit *emit, const struct send_wqe *wqe)
{
	const bool swaps = wqe->kind == UROCE_WR_ATOMIC_CMP_AND_SWP;

	*EMIT_HEADER(emit, atomiceth) = (struct atomiceth){
		.addr = rte_cpu_to_be_64(wqe->remote_addr),
		.rkey = rte_cpu_to_be_32(wqe->rkey),
		.swap_add = rte_cpu_to_be_64(swaps ? wqe->swap : wqe->compare_add),
		.compare = rte_cpu_to_be_64(swaps ? wqe->compare_add : 0),
	};
}

static inline void
write_fetch_headers(struct emit *emit, const struct uroce_qp *qp, const struct send_wqe *wqe,
		    uint32_t psns)
{
	const uint32_t offset = fetch_offset(qp, wqe, qp->req.next_psn);

	if (emit->op->flags & OP_READ) {
		write_reth(emit, wqe, offset,
			   fetch_offset(qp, wqe, qp->req.next_psn + psns) - offset);
	} else if (emit->op->flags & OP_ATOMIC) {
		write_atomiceth(emit, wqe);
	} else if (emit->op->flags & OP_FLUSH) {
		EMIT_HEADER(emit, feth)->level_and_type = rte_cpu_to_be_32(wqe->flush.feth);
		write_reth(emit, wqe, 0, wqe->flush.length);
	} else {
		write_reth(emit, wqe, 0, sizeof(wqe->compare_add));
		memcpy(emit_append(emit, sizeof(wqe->compare_add)), &wqe->compare_add,
		       sizeof(wqe->compare_add));
	}
}

static inline void
write_deth(struct emit *emit, const struct uroce_qp *qp, const struct send_wqe *wqe)
{
	emit->bth->qpn = rte_cpu_to_be_32(wqe->remote_queue);
	*EMIT_HEADER(emit, deth) = (struct deth){
		.qkey = rte_cpu_to_be_32(wqe->ud.qkey & QKEY_CONTROLLED ? qp->attr.qkey
									: wqe->ud.qkey),
		.source_qpn = rte_cpu_to_be_32(qp->qpn),
	};
}

/* A READ request takes a PSN for each packet of its response. */
static inline enum step
send_fetch(struct uroce_qp *qp, struct turn *turn, struct send_wqe *wqe)
{
	struct requester *req = &qp->req;
	uint32_t psns = piece_rest(req, wqe, req->next_psn);
	struct emit emit;

	/*
	 * Older mlx5 drivers serve the depth rounded down to a power of two. One request is
	 * let through if SQD has taken the depth to 0 under requests already posted.
	 */
	if (req->next_psn != req->unacked_psn &&
	    (psns > turn->allowance || req->reads >= rte_align32prevpow2(qp->attr.max_rd_atomic)))
		return STEP_WAITS;
	if (!emit_begin(&emit, qp, &qp->path, work_table[wqe->kind].operations[true][true],
			req->next_psn, 0))
		return STEP_NO_ROOM;
	/*
	 * With no response to wait for, ask for what fits, unless that would cut a word. So only
	 * one cut is ever in flight.
	 */
	if (unlikely(psns > turn->allowance) && req->next_psn == req->fresh_psn &&
	    !((wqe->remote_addr + fetch_offset(qp, wqe, req->next_psn)) % WORD_SIZE)) {
		psns = turn->allowance;
		req->cut_psn = req->next_psn + psns;
	}
	write_fetch_headers(&emit, qp, wqe, psns);
	emit.bth->psn |= RTE_BE32(BTH_ACK_REQUEST);
	req->reads++;
	finish_packet(qp, turn, &emit, wqe, psns);
	return STEP_SENT;
}

static inline bool
lacks_credit(const struct requester *req, enum operation operation)
{
	return unlikely(!req->credits) && opcode_table[operation].flags & OP_TAKES_RECEIVE;
}

/* Out of credits, wait for the ACKs that bring more; if none is coming, a lone packet asks. */
static inline bool
waits_for_credit(struct uroce_qp *qp, enum operation operation)
{
	if (!lacks_credit(&qp->req, operation))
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

/*
 * Of `ahead` packets, those that end with a whole datagram. A WRITE's first packet is longer, and
 * has a datagram with the second.
 */
static inline uint32_t
trim_to_datagrams(const struct uroce_qp *qp, const struct turn *turn, const struct send_wqe *wqe,
		  uint32_t packet_length, uint32_t ahead)
{
	const uint32_t per_datagram = link_datagram_packets(packet_length + ICRC_SIZE);
	const uint32_t apart = work_table[wqe->kind].flags & OP_WRITE ? 2 : 0;
	const uint32_t behind = RTE_MIN(qp->req.next_psn - turn->first_psn,
					qp->req.next_psn - wqe->first_psn - apart);
	const uint32_t odd = (behind + ahead) % per_datagram;

	return odd <= ahead && qp->req.next_psn - turn->first_psn + ahead > per_datagram
		       ? ahead - odd
		       : ahead;
}

/* After a middle packet. The last of the message or turn goes by itself, to ask for the ACK. */
static inline void
add_train(struct uroce_qp *qp, struct turn *turn, const struct rte_mbuf *head,
	  const struct send_wqe *wqe)
{
	struct requester *req = &qp->req;
	const uint32_t offset = (req->next_psn - wqe->first_psn) << qp->mtu_shift;
	const uint32_t of_turn = RTE_MIN(turn->allowance, turn->steps - 1);
	uint32_t ahead = wqe->end_psn - req->next_psn;

	if (req->next_psn != req->fresh_psn)
		return;
	if (ahead > of_turn) {
		ahead = trim_to_datagrams(qp, turn, wqe, head->pkt_len, of_turn);
		turn->steps = ahead + 1;
	} else if (lacks_credit(req, work_table[wqe->kind].operations[false][true])) {
		ahead--;
	}
	if (ahead < 2)
		return;

	const uint32_t packets =
		emit_train(qp, head, sg_start(&qp->scope, wqe->sges, offset, 0), ahead - 1);

	turn->last_psn += packets;
	turn->allowance -= packets;
	turn->steps -= packets;
	req->fresh_psn = req->next_psn += packets;
	if (!qp->is_reliable)
		assume_acked(req);
}

static inline enum step
send_data(struct uroce_qp *qp, struct turn *turn, struct send_wqe *wqe, const struct path *path)
{
	const struct work_info *work = &work_table[wqe->kind];
	const uint32_t psn = qp->req.next_psn;
	const uint32_t offset = (psn - wqe->first_psn) << qp->mtu_shift;
	const uint32_t length = RTE_MIN(wqe->head.length - offset, qp_mtu(qp));
	const bool is_last = psn + 1 == wqe->end_psn;
	const enum operation operation = work->operations[!offset][is_last];
	struct emit emit;

	if (waits_for_credit(qp, operation))
		return STEP_WAITS;
	if (!emit_begin(&emit, qp, path, operation, psn, length))
		return STEP_NO_ROOM;
	if (wqe->flags & UROCE_SEND_INLINE) {
		memcpy(emit_append(&emit, length), (const uint8_t *)wqe->sges + offset, length);
		qp_count(qp, COUNTER_tx_copied);
	} else {
		struct sg_cursor cursor = sg_start(&qp->scope, wqe->sges, offset, 0);
		const struct seam_id seam = { qp->req.sending, psn };

		if (unlikely(!emit_payload(&emit, qp, &cursor, length,
					   wqe->head.length - offset - length, &qp->req.seams, seam,
					   &wqe->pins)))
			return refuse_key(qp, &cursor);
	}
	if (emit.op->flags & OP_RETH)
		write_reth(&emit, wqe, 0, wqe->head.length);
	if (emit.op->flags & OP_IMMDT)
		EMIT_HEADER(&emit, immdt)->value = wqe->imm_data;
	if (emit.op->flags & OP_IETH)
		EMIT_HEADER(&emit, ieth)->rkey = rte_cpu_to_be_32(wqe->imm_data);
	if (emit.op->flags & OP_DETH)
		write_deth(&emit, qp, wqe);
	if (emit.op->flags & OP_TAKES_RECEIVE)
		spend_credit(&qp->req);
	if (is_last && wqe->flags & UROCE_SEND_SIGNALED && qp->is_reliable)
		emit.bth->psn |= RTE_BE32(BTH_ACK_REQUEST);
	if (is_last && wqe->flags & UROCE_SEND_SOLICITED && work->flags & OP_TAKES_RECEIVE)
		emit.bth->flags |= BTH_SOLICITED;
	finish_packet(qp, turn, &emit, wqe, 1);
	if (emit_can_lead(&emit, qp))
		add_train(qp, turn, emit.head, wqe);
	return STEP_SENT;
}

/* Returns NULL if the request's address handle is gone. */
static inline const struct path *
path_of(struct uroce_qp *qp, const struct send_wqe *wqe)
{
	if (qp->type != UROCE_QPT_UD)
		return &qp->path;

	const struct uroce_ah *ah = id_table_find(qp->transport->handles, wqe->ud.ah);

	if (unlikely(!ah))
		return NULL;
	qp->service_level = ah->service_level;
	return &ah->paths[qp->transport->keys.pipeline];
}

static bool
is_unreachable(const struct uroce_qp *qp, const struct path *path)
{
	const uint64_t since_ns = path->next_hop->awaited_at_ns;

	return since_ns != NEVER && qp_now_ns(qp) - since_ns >= UNRELIABLE_PATIENCE_NS;
}

/* To the application it is as if the network had lost it. */
static void
discard(struct uroce_qp *qp, const struct send_wqe *wqe)
{
	qp_count(qp, COUNTER_drop_unreachable);
	qp->req.next_psn = wqe->end_psn;
	qp->req.sending++;
	assume_acked(&qp->req);
}

static inline bool
is_fenced(const struct requester *req, const struct send_wqe *wqe)
{
	if (likely(!(wqe->flags & UROCE_SEND_FENCE)))
		return false;
	if (req->sending != req->started)
		return req->reads && req->next_psn == wqe->first_psn;
	return wqe->kind == UROCE_WR_LOCAL_INV ? req->acked != req->sending : req->reads;
}

/* Takes the next request as far as it goes without the link. STEP_SENT means that it may go on. */
static inline enum step
prepare(struct uroce_qp *qp, struct send_wqe *wqe)
{
	if (qp->req.is_probing || is_fenced(&qp->req, wqe))
		return STEP_WAITS;
	return qp->req.sending == qp->req.started ? start_request(qp, wqe) : STEP_SENT;
}

static void
pass_local(struct uroce_qp *qp)
{
	qp->req.sending++;
	sq_pass_local(qp);
}

static inline enum step
send_packet(struct uroce_qp *qp, struct turn *turn)
{
	struct send_wqe *wqe = sq_entry(qp, qp->req.sending);
	const struct work_info *work = &work_table[wqe->kind];

	if (!turn->allowance || prepare(qp, wqe) != STEP_SENT)
		return STEP_WAITS;
	if (unlikely(work_is_local(work))) {
		pass_local(qp);
		return STEP_SENT;
	}

	const struct path *path = path_of(qp, wqe);

	if (unlikely(!path))
		return refuse(qp, (struct refusal){ 0 }, FAULT_NO_HANDLE);
	if (unlikely(!path_use(path, qp->transport->net))) {
		if (qp->is_reliable || !is_unreachable(qp, path))
			return STEP_NO_PATH;
		discard(qp, wqe);
		return STEP_SENT;
	}
	return work_awaits_response(work) ? send_fetch(qp, turn, wqe)
					  : send_data(qp, turn, wqe, path);
}

static inline uint32_t
try_straight(struct uroce_qp *qp, struct turn *turn, uint32_t most)
{
	const struct requester *req = &qp->req;

	if (req->sending != req->started || qp->type != UROCE_QPT_RC ||
	    sq_entry(qp, req->sending)->head.length >= MIN_ZERO_COPY_BYTES ||
	    req->next_psn != req->fresh_psn || req->credits != UNLIMITED_CREDITS || req->is_probing)
		return 0;

	const uint32_t sent = straight_send(qp, RTE_MIN(most, turn->allowance), &turn->last);

	if (sent)
		turn->last_psn = req->next_psn - 1;
	turn->allowance -= sent;
	return sent;
}

/* While the link is stuck the QP gets no turns, so this stands in for them. */
void
requester_discard(struct uroce_qp *qp)
{
	while (qp->req.sending != sq_limit(qp)) {
		struct send_wqe *wqe = sq_entry(qp, qp->req.sending);

		if (prepare(qp, wqe) != STEP_SENT)
			return;
		if (work_is_local(&work_table[wqe->kind]))
			pass_local(qp);
		else
			discard(qp, wqe);
	}
	qp_retire(qp);
}

/* Nothing waits for the ACK of a few unsignaled requests, and a later one will cover them. */
static inline bool
needs_no_ack(const struct uroce_qp *qp, const struct bth *last, uint32_t limit)
{
	const struct transport *transport = qp->transport;
	const struct requester *req = &qp->req;

	return transport->spares_acks && !(last->psn & RTE_BE32(BTH_ACK_REQUEST)) &&
	       req->sending == limit && !req->is_recovering && qp->attr.timeout &&
	       qp_state(qp) == UROCE_QPS_RTS && req->unanswered_turns < STREAM_PACKETS - 1 &&
	       transport->in_flight[false] < transport->budget / 4 &&
	       req->charged < req->window.size / 4U && limit - req->acked < qp->sq.depth / 4 &&
	       !work_is_local(&work_table[sq_entry(qp, limit - 1)->kind]);
}

/* Posts wait only for an ACK that is not overdue, and that a probe will ask for if it is lost. */
static inline void
note_stream(struct uroce_qp *qp)
{
	const struct requester *req = &qp->req;
	const bool is_streaming = !req->is_unasked && req->charged >= STREAM_PACKETS &&
				  req->window.smooth_rtt_ns < STREAM_RTT_NS &&
				  req->window.smooth_rtt_ns && qp->attr.timeout &&
				  !req->loss_probes && !qp_is_latency_class(qp);

	if (is_streaming != atomic_load_explicit(&qp->is_streaming, memory_order_relaxed))
		qp->is_streaming = is_streaming;
}

/* Whatever else has stopped us, an ACK is what lets us go on. */
static inline void
end_turn(struct uroce_qp *qp, const struct turn *turn, uint32_t limit)
{
	struct requester *req = &qp->req;
	struct bth *last = turn->last;
	const bool was_unasked = req->is_unasked;

	requester_recharge(qp);
	req->is_unasked = needs_no_ack(qp, last, limit);
	req->unanswered_turns += req->is_unasked;
	if (qp->transport->spares_acks)
		note_stream(qp);
	if (req->is_unasked)
		return;
	last->psn |= RTE_BE32(BTH_ACK_REQUEST);
	/* Where much is lost, only the first packet of a resend has a fair chance. */
	if (!req->window.timed_ns)
		window_time(&req->window, turn->is_fresh ? turn->last_psn : turn->first_psn,
			    turn->is_fresh, qp_now_ns(qp));
	if (was_unasked)
		retry_restart_timer(qp);
}

enum qp_queue
requester_send(struct uroce_qp *qp)
{
	struct requester *req = &qp->req;
	const uint32_t limit = sq_limit(qp), acked = req->acked;
	const bool was_silent = !req->charged;
	struct turn turn = {
		.first_psn = req->next_psn,
		.allowance = allowance(qp),
		.steps = packets_per_turn(qp),
		.is_fresh = req->next_psn == req->fresh_psn,
	};
	enum step step;

	do {
		const uint32_t sent =
			try_straight(qp, &turn, RTE_MIN(turn.steps, limit - req->sending));

		step = sent ? STEP_SENT : send_packet(qp, &turn);
		turn.steps -= sent ? sent : 1;
	} while (turn.steps && step == STEP_SENT && req->sending != limit &&
		 transport_has_room(qp->transport));
	if (turn.last && qp->is_reliable) {
		end_turn(qp, &turn, limit);
	} else if (unlikely(req->is_unasked) && step != STEP_NO_ROOM) {
		retry_ask_for_ack(qp);
	}
	if (was_silent && (turn.last || req->acked != acked))
		retry_end_silence(qp);
	if (req->acked != acked)
		qp_retire(qp);
	if (step == STEP_NO_PATH)
		return QP_PARKED;
	return step != STEP_WAITS && req->sending != limit ? QP_RUNNABLE : QP_IDLE;
}

/* An empty WRITE with a PSN that the peer has passed is a duplicate, which it just acknowledges. */
void
qp_probe(struct uroce_qp *qp, enum counter counter)
{
	struct emit emit;

	qp->is_streaming = false;
	if (!path_use(&qp->path, qp->transport->net) ||
	    !emit_begin(&emit, qp, &qp->path, OPERATION_WRITE_ONLY, qp->req.unacked_psn - 1, 0))
		return;
	memset(emit.bth + 1, 0, emit.op->payload - sizeof(*emit.bth));
	emit.bth->psn |= RTE_BE32(BTH_ACK_REQUEST);
	emit_finish(&emit, qp);
	qp->req.probed_psn = qp->req.next_psn;
	qp->req.unanswered_probes += qp->req.unanswered_probes < UINT8_MAX;
	qp_count(qp, counter);
}
