/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/outbox.h"

#include "link/train.h"
#include "memory/touch.h"

static void
unpin(void *data, void *opaque)
{
	struct attachment *attachment = opaque;

	(void)data;
	for (size_t i = 0; i < RTE_DIM(attachment->pins); i++)
		if (attachment->pins[i])
			--*attachment->pins[i];
}

struct rte_mbuf *
outbox_attach(struct outbox *outbox, struct rte_mbuf *head, const struct span *span, uint32_t *pins)
{
	struct uroce_mr *mr = span->mr;
	struct rte_mbuf *chain[2];

	if (!outbox->can_attach || !mr->is_mapped || mr->is_draining ||
	    rte_pktmbuf_alloc_bulk(outbox->pool, chain, RTE_DIM(chain)))
		return NULL;

	struct rte_mbuf *payload = chain[0], *tail = chain[1];
	struct attachment *attachment = payload->buf_addr;

	/* One shared_info per mbuf keeps its count at 1, which DPDK frees without an atomic. */
	*attachment = (struct attachment){
		.shared = { .free_cb = unpin, .fcb_opaque = attachment, .refcnt = 1 },
		.pins = { [PIN_OF_OUTBOX] = &outbox->attachments,
			  [PIN_OF_REGION] = region_pins(mr, outbox->pipeline),
			  [PIN_OF_REQUEST] = pins },
		.pages = span->pages,
	};
	outbox->attachments++;
	++*region_pins(mr, outbox->pipeline);
	if (pins)
		++*pins;
	rte_pktmbuf_attach_extbuf(payload, span->data, mr->mapping.iova + (span->data - mr->base),
				  span->length, &attachment->shared);
	payload->data_len = span->length;
	payload->next = tail;
	head->next = payload;
	head->nb_segs = LINK_CHAIN_SEGMENTS;
	head->pkt_len += span->length;
	return tail;
}

uint32_t
outbox_extend(struct outbox *outbox, const struct span *span)
{
	struct rte_mbuf *head = outbox->mbufs[outbox->count - 1];
	const struct rte_mbuf *payload = head->next;
	const uint32_t packets = span->length / payload->data_len;

	if (span->data != rte_pktmbuf_mtod_offset(payload, uint8_t *, payload->data_len) ||
	    !span->mr ||
	    attachment_of(payload)->pins[PIN_OF_REGION] != region_pins(span->mr, outbox->pipeline))
		return 0;
	train_lengthen(head, (int)packets);
	for (uint32_t i = 0; i < packets; i++)
		outbox_add(outbox, head, NULL);
	return packets;
}

/*
 * Puts a chain's payload and tail behind the headers that `to` has. If the payload has gone since
 * it was attached, the packet becomes zeros, which no peer takes.
 */
static void
copy_rest(struct rte_mbuf *to, const struct rte_mbuf *head)
{
	const struct rte_mbuf *payload = head->next, *tail = payload->next;
	const struct span span = { .data = rte_pktmbuf_mtod(payload, uint8_t *),
				   .length = payload->data_len,
				   .pages = attachment_of(payload)->pages };
	uint8_t *at = rte_pktmbuf_mtod_offset(to, uint8_t *, head->data_len);

	memcpy(at + span.length, rte_pktmbuf_mtod(tail, void *), tail->data_len);
	to->pkt_len = to->data_len = head->pkt_len;
	if (touch_fetch(&span, at)) {
		uint8_t *ip = rte_pktmbuf_mtod_offset(to, uint8_t *, seal_ip_offset(to));
		uint8_t *bth = ip + own_ip_udp_size(ip);

		memset(bth, 0, at + span.length - bth);
	}
}

/* A head mbuf has room for a whole frame. */
static void
detach(struct rte_mbuf *head)
{
	struct rte_mbuf *payload = head->next;

	copy_rest(head, head);
	head->next = NULL;
	head->nb_segs = 1;
	rte_pktmbuf_free(payload);
}

/* Gives each packet of a train a frame of its own. */
static void
cut_trains(struct outbox *outbox)
{
	uint16_t kept = 0;

	if (!outbox->link->takes_trains)
		return;
	for (uint16_t i = 0; i < outbox->count; i++) {
		struct rte_mbuf *frame = outbox->mbufs[i], *own = frame;

		if (train_goes_on(frame)) {
			own = rte_pktmbuf_copy(frame, outbox->pool, 0, frame->data_len);
			if (own)
				copy_rest(own, frame);
			train_step(frame, 1);
		}
		/* Only a pool that others draw on can run out. */
		if (unlikely(!own)) {
			counter_bump(outbox->counters, COUNTER_tx_no_mbuf);
			outbox->framed--;
			continue;
		}
		outbox->paths[kept] = outbox->paths[i];
		outbox->mbufs[kept++] = own;
	}
	outbox->count = kept;
}

void
outbox_detach_all(struct outbox *outbox)
{
	cut_trains(outbox);
	for (uint16_t i = 0; i < outbox->count; i++)
		if (outbox->mbufs[i]->next)
			detach(outbox->mbufs[i]);
}

void
outbox_detach_unowned(struct outbox *outbox)
{
	cut_trains(outbox);
	for (uint16_t i = 0; i < outbox->count; i++) {
		const struct rte_mbuf *payload = outbox->mbufs[i]->next;

		if (payload && (!attachment_of(payload)->pins[PIN_OF_REQUEST] ||
				pages_are_guarded(attachment_of(payload)->pages)))
			detach(outbox->mbufs[i]);
	}
}

void
outbox_remove(struct outbox *outbox, uint16_t count)
{
	outbox->count -= count;
	outbox->framed -= count;
	outbox->departed += count;
	if (outbox->count)
		memmove(outbox->mbufs, outbox->mbufs + count, outbox->count * sizeof(void *));
}
