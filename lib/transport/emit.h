/* SPDX-License-Identifier: BSD-3-Clause */
/* Building one packet: emit_begin(), its headers, its payload, emit_finish(). */
#ifndef UROCE_TRANSPORT_EMIT_H
#define UROCE_TRANSPORT_EMIT_H

#include "transport/parts.h"

enum {
	/* Below this a copy costs less than two more mbufs; `write_bw -a` over memif shows it. */
	MIN_ZERO_COPY_BYTES = 1024
};

struct emit {
	const struct path *path;
	struct rte_mbuf *head;
	struct rte_mbuf *tail;
	struct bth *bth;
	const struct opcode_info *op;
	uint32_t pad;
};

#define EMIT_HEADER(emit, name) ((struct name *)((uint8_t *)(emit)->bth + (emit)->op->name))

static inline struct bth
emit_bth(const struct uroce_qp *qp, uint8_t opcode, uint32_t pad, uint32_t psn)
{
	return (struct bth){
		.opcode = opcode,
		.flags = qp->migration_bit | pad << BTH_PAD_SHIFT,
		.pkey = RTE_BE16(PKEY_DEFAULT),
		.qpn = rte_cpu_to_be_32(qp->attr.dest_qp_num),
		.psn = rte_cpu_to_be_32(psn & PSN_MASK),
	};
}

/* Returns false if there is no room for now. */
static __rte_always_inline bool
emit_begin_opcode(struct emit *emit, struct uroce_qp *qp, const struct path *path, uint8_t opcode,
		  uint32_t psn, uint32_t payload_length)
{
	struct rte_mbuf *mbuf = outbox_alloc(&qp->transport->net->outbox);

	if (unlikely(!mbuf))
		return false;
	/* The frame starts on a cache line, or just before so that a long payload is aligned. */
	mbuf->data_off += path->header_length;
	if (payload_length >= MIN_ZERO_COPY_BYTES)
		mbuf->data_off -= (path->header_length + opcode_table[opcode].payload) % WORD_SIZE;
	*emit = (struct emit){
		.path = path,
		.head = mbuf,
		.tail = mbuf,
		.bth = rte_pktmbuf_mtod(mbuf, struct bth *),
		.op = &opcode_table[opcode],
		.pad = -payload_length & BTH_PAD_MASK,
	};
	*emit->bth = emit_bth(qp, opcode, emit->pad, psn);
	mbuf->pkt_len = mbuf->data_len = emit->op->payload;
	return true;
}

static __rte_always_inline bool
emit_begin(struct emit *emit, struct uroce_qp *qp, const struct path *path,
	   enum operation operation, uint32_t psn, uint32_t payload_length)
{
	return emit_begin_opcode(emit, qp, path, qp->opcode_base | operation, psn, payload_length);
}

static inline uint8_t *
emit_append(struct emit *emit, uint32_t length)
{
	uint8_t *at = rte_pktmbuf_mtod_offset(emit->tail, uint8_t *, emit->tail->data_len);

	emit->tail->data_len += length;
	emit->head->pkt_len += length;
	return at;
}

/*
 * A link that seals frames fetches whole words, and in a way that can fail. For any other, a change
 * would falsify the ICRC, so only a request or a promise that rules it out will do.
 */
static inline bool
emit_may_attach(const struct emit *emit, const struct uroce_qp *qp, const struct span *span,
		const uint32_t *pins)
{
	/* What we deliver to ourselves has to be in one piece, as any received frame is. */
	if (span->length < MIN_ZERO_COPY_BYTES || !span->mr || emit->path->is_local)
		return false;
	if (qp->transport->net->link->seals_chains)
		return !touch_probe(span);
	return (pins || span->mr->grant.access & UROCE_ACCESS_STABLE) && !span_is_guarded(span);
}

static inline bool
span_cuts_no_word(const struct span *span)
{
	return !word_offset(span->data) ||
	       (span->mr && span->mr->grant.access & UROCE_ACCESS_STABLE);
}

/*
 * Adds a payload from registered memory, behind which its message has `rest` more bytes. `pins`
 * belongs to the request that keeps it from changing, or is NULL. A refusal frees the packet.
 */
static __rte_always_inline bool
emit_payload(struct emit *emit, struct uroce_qp *qp, struct sg_cursor *cursor, uint32_t length,
	     uint32_t rest, struct seam **seams, struct seam_id id, uint32_t *pins)
{
	struct span span;

	if (!length)
		return true;
	if (likely(sg_next(cursor, length, &span) && span.length == length &&
		   span_cuts_no_word(&span))) {
		struct rte_mbuf *tail = emit_may_attach(emit, qp, &span, pins)
						? outbox_attach(&qp->transport->net->outbox,
								emit->head, &span, pins)
						: NULL;

		if (tail) {
			emit->tail = tail;
			qp_count(qp, COUNTER_tx_zero_copy);
			return true;
		}
		sg_note(cursor, touch_fetch(&span, emit_append(emit, length)));
	} else {
		*cursor = seam_gather(sg_before(*cursor, &span), emit_append(emit, length), length,
				      rest, seams, id);
	}
	if (unlikely(cursor->verdict)) {
		rte_pktmbuf_free(emit->head);
		return false;
	}
	qp_count(qp, COUNTER_tx_copied);
	return true;
}

/* Lengths here run from the BTH to the pad. */
static inline uint32_t
emit_wire_bytes(const struct path *path, uint32_t length)
{
	return path->header_length + length + ICRC_SIZE + FRAME_OVERHEAD;
}

static inline void
emit_count(struct uroce_qp *qp, const struct path *path, uint32_t packets, uint32_t length)
{
	struct transport *transport = qp->transport;
	const uint32_t bytes = packets * emit_wire_bytes(path, 0) + length;

	transport->sent_bytes += bytes;
	transport->traffic.tx_bytes += length;
	qp->tally.traffic.tx_bytes += length;
	if (unlikely(path->is_local)) {
		transport->net->outbox.has_local = true;
		transport->looped_bytes += path->is_remote ? 0 : bytes;
	}
}

static inline void
emit_finish(struct emit *emit, struct uroce_qp *qp)
{
	/* A fixed size is one store, and the ICRC will overwrite the excess. */
	memset(emit_append(emit, emit->pad), 0, ICRC_SIZE);
	outbox_add(&qp->transport->net->outbox, emit->head, emit->path);
	emit_count(qp, emit->path, 1, emit->head->pkt_len);
}

/* Whether the packet that has just been finished can head a train. */
static inline bool
emit_can_lead(const struct emit *emit, const struct uroce_qp *qp)
{
	return qp->transport->net->link->takes_trains && emit->tail != emit->head &&
	       !(emit->op->flags & (OP_FIRST | OP_LAST));
}

/*
 * train.c. Has up to `most` packets follow that one, with the bytes at `cursor`, which the message
 * must have. Returns how many. It leaves room for one more, which may have to ask for an ACK.
 */
uint32_t emit_train(struct uroce_qp *qp, const struct rte_mbuf *head, struct sg_cursor cursor,
		    uint32_t most);

#endif
