/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks work requests and copies them into the rings. */
#include "transport/work.h"
#include "verbs/qp.h"

#include <assert.h>
#include <inttypes.h>

static_assert(sizeof(struct uroce_send_wr) == 128, "the layout of a request is frozen");

enum {
	KNOWN_SEND_FLAGS =
		UROCE_SEND_FENCE | UROCE_SEND_SIGNALED | UROCE_SEND_SOLICITED | UROCE_SEND_INLINE
};

static inline uint64_t
list_length(const struct uroce_sge *list, int count)
{
	uint64_t length = 0;

	for (int i = 0; i < count; i++)
		length += list[i].length;
	return length;
}

static inline void
copy_list(struct uroce_sge *to, const struct uroce_sge *list, int count)
{
	for (int i = 0; i < count; i++)
		to[i] = list[i];
}

static inline void
copy_inline(uint8_t *to, const struct uroce_sge *list, int count)
{
	for (int i = 0; i < count; to += list[i++].length)
		if (list[i].length)
			memcpy(to, (const void *)(uintptr_t)list[i].addr, list[i].length);
}

static inline int
check_fetch(const struct uroce_qp *qp, const struct uroce_send_wr *wr, uint64_t length)
{
	if (unlikely(wr->send_flags & UROCE_SEND_INLINE))
		return error_set(EINVAL, "only a SEND or WRITE can be inline");
	if (unlikely(work_table[wr->opcode].flags & OP_ATOMIC && length != sizeof(uint64_t)))
		return error_set(EINVAL, "an atomic's sg_list has %" PRIu64 " bytes; it needs 8",
				 length);
	if (unlikely(!atomic_load_explicit(&qp->can_read, memory_order_relaxed) &&
		     qp_state(qp) != UROCE_QPS_ERR))
		return error_set(EINVAL, "a READ or atomic needs a max_rd_atomic above 0");
	return 0;
}

/* Returns the message's length, or a negative errno. */
static inline int64_t
check_send(const struct uroce_qp *qp, const struct uroce_send_wr *wr)
{
	if (unlikely((unsigned int)wr->opcode >= WORK_KINDS))
		return error_set(EINVAL, "opcode %d is not one that this QP has", wr->opcode);
	if (unlikely(wr->send_flags & ~KNOWN_SEND_FLAGS))
		return error_set(EINVAL, "send_flags %#x are not all known", wr->send_flags);
	if (unlikely((uint32_t)wr->num_sge > qp->cap.max_send_sge))
		return error_set(EINVAL, "num_sge is %d, and the QP's max_send_sge is %u",
				 wr->num_sge, qp->cap.max_send_sge);

	const uint64_t length = list_length(wr->sg_list, wr->num_sge);

	if (unlikely(length > MAX_MESSAGE_SIZE))
		return error_set(EINVAL, "the message has %" PRIu64 " bytes; the most is 2 GiB",
				 length);
	if (work_awaits_response(&work_table[wr->opcode]) && check_fetch(qp, wr, length))
		return -EINVAL;
	if (unlikely(wr->send_flags & UROCE_SEND_INLINE && length > qp->cap.max_inline_data))
		return error_set(EINVAL,
				 "the inline data has %" PRIu64
				 " bytes, and the QP's max_inline_data is %u",
				 length, qp->cap.max_inline_data);
	return (int64_t)length;
}

static inline int
queue_send(struct uroce_qp *qp, const struct uroce_send_wr *wr, uint32_t index)
{
	const int64_t length = check_send(qp, wr);
	struct send_wqe *wqe = wq_entry(&qp->sq, index);

	if (unlikely(length < 0))
		return (int)length;
	if (unlikely(!wq_has_room(&qp->sq, index)))
		return error_set(ENOMEM, "the send queue is full; poll for completions");
	wqe->head.wr_id = wr->wr_id;
	wqe->head.length = length;
	wqe->opcode = wr->opcode;
	wqe->flags = wr->send_flags | (qp->signal_all ? UROCE_SEND_SIGNALED : 0);
	wqe->imm_data = wr->imm_data;
	if (work_table[wr->opcode].flags & OP_ATOMIC) {
		wqe->remote_addr = wr->wr.atomic.remote_addr;
		wqe->rkey = wr->wr.atomic.rkey;
		wqe->compare_add = wr->wr.atomic.compare_add;
		wqe->swap = wr->wr.atomic.swap;
	} else {
		wqe->remote_addr = wr->wr.rdma.remote_addr;
		wqe->rkey = wr->wr.rdma.rkey;
	}
	if (wr->send_flags & UROCE_SEND_INLINE)
		copy_inline((uint8_t *)wqe->sges, wr->sg_list, wr->num_sge);
	else
		copy_list(wqe->sges, wr->sg_list, wr->num_sge);
	return 0;
}

int
uroce_post_send(struct uroce_qp *qp, const struct uroce_send_wr *wr,
		const struct uroce_send_wr **bad_wr)
{
	const uint32_t first = wq_begin(&qp->sq);
	uint32_t end = first;
	int error = 0;

	if (unlikely(qp_state(qp) < UROCE_QPS_RTS))
		error = error_set(EINVAL,
				  "the QP is in %s; connect it, or take it to RTS, before sending",
				  qp_state_name(qp_state(qp)));
	for (; wr && !error && !(error = queue_send(qp, wr, end)); wr = wr->next)
		end++;
	wq_publish(&qp->sq, end);
	if (end != first)
		pipeline_ring(qp);
	if (unlikely(error) && bad_wr)
		*bad_wr = wr;
	return error;
}

static inline int
queue_recv(struct uroce_qp *qp, const struct uroce_recv_wr *wr, uint32_t index)
{
	struct recv_wqe *wqe = wq_entry(&qp->rq, index);

	if (unlikely((uint32_t)wr->num_sge > qp->cap.max_recv_sge))
		return error_set(EINVAL, "num_sge is %d, and the QP's max_recv_sge is %u",
				 wr->num_sge, qp->cap.max_recv_sge);
	if (unlikely(!wq_has_room(&qp->rq, index)))
		return error_set(ENOMEM, "the receive queue is full; poll for completions");
	wqe->head.wr_id = wr->wr_id;
	wqe->head.length =
		RTE_MIN(list_length(wr->sg_list, wr->num_sge), (uint64_t)MAX_MESSAGE_SIZE);
	copy_list(wqe->sges, wr->sg_list, wr->num_sge);
	return 0;
}

int
uroce_post_recv(struct uroce_qp *qp, const struct uroce_recv_wr *wr,
		const struct uroce_recv_wr **bad_wr)
{
	uint32_t end = wq_begin(&qp->rq);
	int error = 0;

	if (unlikely(qp_state(qp) == UROCE_QPS_RESET))
		error = error_set(
			EINVAL,
			"the QP is in RESET; connect it, or take it to INIT, before receiving");
	for (; wr && !error && !(error = queue_recv(qp, wr, end)); wr = wr->next)
		end++;
	wq_publish(&qp->rq, end);
	/* Receives need the pipeline only to be flushed. Pairs with the fence in qp_enter(). */
	atomic_thread_fence(memory_order_seq_cst);
	if (unlikely(qp_state(qp) == UROCE_QPS_ERR))
		pipeline_ring(qp);
	if (unlikely(error) && bad_wr)
		*bad_wr = wr;
	return error;
}
