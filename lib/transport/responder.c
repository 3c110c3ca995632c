/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks the peer's requests and carries them out, each once and in order. */
#include "transport/parts.h"

static inline void
reply_at_least(struct responder *resp, enum reply reply)
{
	resp->reply = RTE_MAX(resp->reply, reply);
}

void
responder_refuse(struct uroce_qp *qp, enum fault fault)
{
	qp->resp.reply = REPLY_FATAL_NAK;
	qp_fail(qp, fault);
}

static void
receive_out_of_order(struct uroce_qp *qp, const struct packet *packet)
{
	struct responder *resp = &qp->resp;

	if (psn_diff(packet->psn, resp->expected_psn) < 0) {
		qp_count(qp, COUNTER_duplicate_requests);
		if (packet->op->flags & (OP_READ | OP_ATOMIC))
			answers_repeat(qp, packet);
		else
			reply_at_least(resp, REPLY_ACK);
		return;
	}
	qp_count(qp, COUNTER_drop_out_of_sequence);
	if (resp->reply <= REPLY_ACK || psn_diff(packet->psn, resp->gap_end_psn) >= 0)
		resp->gap_end_psn = packet->psn + 1;
	if (!resp->has_naked)
		reply_at_least(resp, REPLY_SEQUENCE_NAK);
}

static inline uint32_t
right_needed(uint32_t flags)
{
	return flags & OP_WRITE	   ? UROCE_ACCESS_REMOTE_WRITE
	       : flags & OP_READ   ? UROCE_ACCESS_REMOTE_READ
	       : flags & OP_ATOMIC ? UROCE_ACCESS_REMOTE_ATOMIC
				   : 0;
}

static inline enum fault
check_request(const struct uroce_qp *qp, const struct packet *packet)
{
	const uint32_t flags = packet->op->flags;
	const uint32_t length = packet->payload_length;

	if (unlikely(flags & OP_FIRST ? qp->resp.message : !(flags & qp->resp.message)))
		return FAULT_OPCODE_SEQUENCE;
	if (unlikely(flags & (OP_FLUSH | OP_ATOMIC_WRITE | OP_IETH)))
		return FAULT_UNSUPPORTED;
	if (unlikely(right_needed(flags) & ~qp->attr.qp_access_flags))
		return FAULT_NOT_ALLOWED;
	/* All packets but the last are full, and only a whole message can be empty. */
	if (unlikely(flags & OP_LAST ? length > qp_mtu(qp) || (!length && !(flags & OP_FIRST))
				     : length != qp_mtu(qp)))
		return FAULT_BAD_LENGTH;
	return FAULT_NONE;
}

/* An empty range needs no key. */
static inline enum fault
check_range(struct uroce_qp *qp, const struct uroce_sge *range, uint32_t right)
{
	struct sg_cursor cursor = sg_start(qp->pd, range, 0, right);

	if (unlikely(range->length > MAX_MESSAGE_SIZE))
		return FAULT_BAD_LENGTH;
	if (unlikely(!sg_check(&cursor, range->length)))
		return qp_blame_key(qp, &cursor, FAULT_REMOTE_KEY);
	return FAULT_NONE;
}

static inline enum fault
execute_write(struct uroce_qp *qp, const struct packet *packet)
{
	struct responder *resp = &qp->resp;
	const uint32_t flags = packet->op->flags;
	const uint32_t end = resp->offset + packet->payload_length;

	if (flags & OP_FIRST)
		resp->target = reth_range(PACKET_HEADER(packet, reth));
	if (unlikely(flags & OP_LAST ? end != resp->target.length : end >= resp->target.length))
		return FAULT_BAD_LENGTH;
	/* No byte of a message is stored unless all of them may be. */
	if ((flags & OP_ONLY) == OP_FIRST) {
		const enum fault fault = check_range(qp, &resp->target, UROCE_ACCESS_REMOTE_WRITE);

		if (unlikely(fault))
			return fault;
	}

	struct sg_cursor cursor =
		sg_start(qp->pd, &resp->target, resp->offset, UROCE_ACCESS_REMOTE_WRITE);

	if (unlikely(!sg_scatter(&cursor, packet->payload, packet->payload_length)))
		return qp_blame_key(qp, &cursor, FAULT_REMOTE_KEY);
	return FAULT_NONE;
}

static inline enum fault
execute_send(struct uroce_qp *qp, const struct packet *packet)
{
	const struct recv_wqe *wqe = wq_entry(&qp->rq, wq_retired(&qp->rq));
	const uint32_t offset = qp->resp.offset;
	struct sg_cursor cursor = sg_start(qp->pd, wqe->sges, offset, UROCE_ACCESS_LOCAL_WRITE);

	if (unlikely(packet->payload_length > wqe->head.length - offset))
		return FAULT_RECEIVE_TOO_SHORT;
	if (unlikely(!sg_scatter(&cursor, packet->payload, packet->payload_length)))
		return qp_blame_key(qp, &cursor, FAULT_RECEIVE_KEY);
	return FAULT_NONE;
}

static inline enum fault
execute_read(struct uroce_qp *qp, const struct packet *packet, uint32_t *psns)
{
	const struct uroce_sge range = reth_range(PACKET_HEADER(packet, reth));
	const enum fault fault = check_range(qp, &range, UROCE_ACCESS_REMOTE_READ);

	if (unlikely(fault))
		return fault;
	*psns = qp_packets_for(qp, range.length);

	struct answer *answer = answers_add(qp, packet->psn, *psns);

	if (unlikely(!answer))
		return FAULT_TOO_MANY_READS;
	answer->rest = range;
	return FAULT_NONE;
}

static inline enum fault
execute_atomic(struct uroce_qp *qp, const struct packet *packet)
{
	const struct atomiceth *header = PACKET_HEADER(packet, atomiceth);
	const struct uroce_sge range = { rte_be_to_cpu_64(header->addr), sizeof(uint64_t),
					 rte_be_to_cpu_32(header->rkey) };
	const uint64_t operand = rte_be_to_cpu_64(header->swap_add);
	struct sg_cursor cursor = sg_start(qp->pd, &range, 0, UROCE_ACCESS_REMOTE_ATOMIC);
	struct span span;

	if (unlikely(range.addr % sizeof(uint64_t)))
		return FAULT_MISALIGNED;
	if (unlikely(!sg_next(&cursor, range.length, &span)))
		return qp_blame_key(qp, &cursor, FAULT_REMOTE_KEY);

	struct answer *answer = answers_add(qp, packet->psn, 1);
	uint64_t *word = (uint64_t *)span.data;

	if (unlikely(!answer))
		return FAULT_TOO_MANY_READS;
	answer->is_atomic = true;
	if ((packet->bth->opcode & ~TRANSPORT_MASK) == OPERATION_FETCH_ADD) {
		answer->original = __atomic_fetch_add(word, operand, __ATOMIC_SEQ_CST);
	} else {
		answer->original = rte_be_to_cpu_64(header->compare);
		__atomic_compare_exchange_n(word, &answer->original, operand, false,
					    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
	}
	return FAULT_NONE;
}

static inline enum fault
execute(struct uroce_qp *qp, const struct packet *packet, uint32_t *psns)
{
	const uint32_t flags = packet->op->flags;

	if (flags & OP_WRITE)
		return execute_write(qp, packet);
	if (flags & OP_SEND)
		return execute_send(qp, packet);
	return flags & OP_READ ? execute_read(qp, packet, psns) : execute_atomic(qp, packet);
}

static inline void
accept_packet(struct uroce_qp *qp, const struct packet *packet, uint32_t psns)
{
	struct responder *resp = &qp->resp;
	const uint32_t flags = packet->op->flags;

	resp->offset += packet->payload_length;
	resp->message = flags & (OP_SEND | OP_WRITE);
	if (flags & OP_LAST) {
		/* A message whose completion is lost is not acknowledged. */
		if (flags & (OP_SEND | OP_TAKES_RECEIVE) &&
		    !retire_receive(qp, packet, resp->offset))
			return;
		resp->message = 0;
		resp->offset = 0;
		resp->msn++;
	}
	resp->expected_psn += psns;
	resp->has_naked = false;
	/* A NAK that has not left yet still holds only if later packets were dropped. */
	if (unlikely(resp->reply > REPLY_ACK))
		resp->reply = psn_diff(resp->gap_end_psn, resp->expected_psn) > 0
				      ? REPLY_SEQUENCE_NAK
				      : REPLY_ACK;
	if (!(flags & (OP_READ | OP_ATOMIC)))
		reply_at_least(resp, packet->ack_requested ? REPLY_ACK : REPLY_NONE);
	else if (resp->reply == REPLY_ACK)
		resp->reply = REPLY_NONE; /* the answer will say as much */
}

void
responder_receive(struct uroce_qp *qp, const struct packet *packet)
{
	struct responder *resp = &qp->resp;
	uint32_t psns = 1;

	if (unlikely(psn_diff(packet->psn, resp->expected_psn))) {
		receive_out_of_order(qp, packet);
		return;
	}

	enum fault fault = check_request(qp, packet);

	if (unlikely(!fault && packet->op->flags & OP_TAKES_RECEIVE && !wq_oldest(&qp->rq))) {
		qp_count(qp, COUNTER_drop_no_receive);
		if (resp->reply <= REPLY_ACK)
			resp->gap_end_psn = packet->psn;
		resp->reply = REPLY_RNR_NAK;
		return;
	}
	if (likely(!fault))
		fault = execute(qp, packet, &psns);
	if (unlikely(fault)) {
		qp_count(qp, fault_table[fault].drop);
		responder_refuse(qp, fault);
		return;
	}
	accept_packet(qp, packet, psns);
}
