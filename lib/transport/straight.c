/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The straight path: a run of short RC messages that nothing stands in the way of. It sends what
 * requester.c would, but keeps its state in registers; `perf/compare rate` shows the gain.
 */
#include "transport/emit.h"

struct run {
	uint32_t count;
	struct span payloads[LINK_SOCKET_BURST]; /* without `pages` if it lies in the request */
};

/* Returns false unless it is in one piece that its key allows. */
static inline bool
find_payload(const struct uroce_qp *qp, const struct send_wqe *wqe, struct span *span)
{
	const uint32_t length = wqe->head.length;

	span->pages = NULL;
	if (wqe->flags & UROCE_SEND_INLINE || !length)
		return true;
	return wqe->sges->length == length &&
	       !key_check(&qp->scope, wqe->sges->lkey, wqe->sges->addr, length, 0, span) &&
	       span->length == length;
}

static inline void
find_run(struct run *run, const struct uroce_qp *qp, uint32_t most)
{
	const uint32_t longest = RTE_MIN(qp_mtu(qp), MIN_ZERO_COPY_BYTES - 1U);
	const uint32_t overhead =
		emit_wire_bytes(&qp->path, sizeof(struct bth) + sizeof(struct reth));
	const uint64_t stop_bytes = qp->transport->stop_bytes;
	uint32_t count = 0;

	for (uint64_t bytes = qp->transport->sent_bytes; count < most && bytes < stop_bytes;
	     count++) {
		const struct send_wqe *wqe = sq_entry(qp, qp->req.sending + count);

		if (wqe->head.length > longest || wqe->flags & UROCE_SEND_FENCE ||
		    !(work_table[wqe->kind].flags & (OP_SEND | OP_WRITE)))
			break;
		if (!find_payload(qp, wqe, &run->payloads[count]))
			break;
		bytes += overhead + wqe->head.length;
	}
	run->count = count;
}

/*
 * `model` has what all the QP's packets share. Returns the length, from the BTH to the pad; or 0 if
 * the payload's memory has gone.
 */
static inline uint32_t
build_packet(uint8_t *to, struct bth model, const struct send_wqe *wqe, const struct span *payload)
{
	const uint8_t opcode = TRANSPORT_RC | work_table[wqe->kind].operations[true][true];
	const struct opcode_info *op = &opcode_table[opcode];
	const uint32_t length = wqe->head.length, pad = -length & BTH_PAD_MASK;
	const uint32_t flags = op->flags, start = op->payload;
	const bool solicits = wqe->flags & UROCE_SEND_SOLICITED && flags & OP_TAKES_RECEIVE;

	model.opcode = opcode;
	model.flags |= pad << BTH_PAD_SHIFT | (solicits ? BTH_SOLICITED : 0);
	model.psn = rte_cpu_to_be_32((wqe->first_psn & PSN_MASK) |
				     (wqe->flags & UROCE_SEND_SIGNALED ? BTH_ACK_REQUEST : 0));
	*(struct bth *)to = model;
	if (flags & OP_RETH)
		*(struct reth *)(to + op->reth) = reth_of(wqe, 0, length);
	if (flags & OP_IMMDT)
		((struct immdt *)(to + op->immdt))->value = wqe->imm_data;
	if (flags & OP_IETH)
		((struct ieth *)(to + op->ieth))->rkey = rte_cpu_to_be_32(wqe->imm_data);
	memset(to + start + length, 0, ICRC_SIZE);
	if (!payload->pages)
		copy_short(to + start, wqe->sges, length);
	else if (unlikely(touch_fetch(payload, to + start)))
		return 0;
	return start + length + pad;
}

uint32_t
straight_send(struct uroce_qp *qp, uint32_t most, struct bth **last)
{
	struct outbox *outbox = &qp->transport->net->outbox;
	struct requester *req = &qp->req;
	struct rte_mbuf **mbufs = outbox->mbufs + outbox->count;
	const struct path **paths = outbox->paths + outbox->count;
	struct run run;

	find_run(&run, qp, RTE_MIN(most, outbox_room(outbox)));
	if (!run.count || !path_use(&qp->path, qp->transport->net) ||
	    rte_pktmbuf_alloc_bulk(outbox->pool, mbufs, run.count))
		return 0;

	const struct bth model = emit_bth(qp, 0, 0, 0);
	const uint32_t first = req->sending, first_psn = req->next_psn;
	const uint16_t header_length = qp->path.header_length;
	uint32_t bytes = 0, copies = 0;

	for (uint32_t i = 0; i < run.count; i++) {
		struct send_wqe *wqe = sq_entry(qp, first + i);
		struct rte_mbuf *mbuf = mbufs[i];

		wqe->first_psn = first_psn + i;
		wqe->end_psn = first_psn + i + 1;
		mbuf->data_off += header_length;

		const uint32_t length = build_packet(rte_pktmbuf_mtod(mbuf, uint8_t *), model, wqe,
						     &run.payloads[i]);

		if (unlikely(!length)) {
			while (run.count > i)
				rte_pktmbuf_free(mbufs[--run.count]);
			break;
		}
		copies += wqe->head.length || wqe->flags & UROCE_SEND_INLINE;
		mbuf->pkt_len = mbuf->data_len = length;
		paths[i] = &qp->path;
		bytes += length;
	}
	if (unlikely(!run.count))
		return 0;
	*last = rte_pktmbuf_mtod(mbufs[run.count - 1], struct bth *);
	outbox->count += run.count;
	req->started = req->sending = first + run.count;
	req->fresh_psn = req->next_psn = first_psn + run.count;
	emit_count(qp, &qp->path, run.count, bytes);
	counter_add(qp->transport->counters, COUNTER_tx_copied, copies);
	return run.count;
}
