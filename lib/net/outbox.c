/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/outbox.h"

#include "link/train.h"

enum {
	OF_OUTBOX,
	OF_REGION,
	OF_REQUEST,
	PIN_KINDS
};

/* Lies in the mbuf's own buffer, which is idle while another is attached. Any pool has that. */
struct attachment {
	struct rte_mbuf_ext_shared_info shared;
	uint32_t *pins[PIN_KINDS];
};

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
		.pins = { [OF_OUTBOX] = &outbox->attachments,
			  [OF_REGION] = region_pins(mr, outbox->pipeline),
			  [OF_REQUEST] = pins },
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

static inline const struct attachment *
attachment_of(const struct rte_mbuf *payload)
{
	return container_of(payload->shinfo, struct attachment, shared);
}

uint32_t
outbox_extend(struct outbox *outbox, const struct span *span)
{
	struct rte_mbuf *head = outbox->mbufs[outbox->count - 1];
	const struct rte_mbuf *payload = head->next;
	const uint32_t packets = span->length / payload->data_len;

	if (span->data != rte_pktmbuf_mtod_offset(payload, uint8_t *, payload->data_len) ||
	    !span->mr ||
	    attachment_of(payload)->pins[OF_REGION] != region_pins(span->mr, outbox->pipeline))
		return 0;
	train_lengthen(head, (int)packets);
	for (uint32_t i = 0; i < packets; i++)
		outbox_add(outbox, head, NULL);
	return packets;
}

void
outbox_cut_trains(struct outbox *outbox)
{
	uint16_t kept = 0;

	if (!outbox->link->takes_trains)
		return;
	for (uint16_t i = 0; i < outbox->count; i++) {
		struct rte_mbuf *frame = outbox->mbufs[i], *own = frame;

		if (train_goes_on(frame)) {
			own = rte_pktmbuf_copy(frame, outbox->pool, 0, UINT32_MAX);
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

/* A head mbuf has room for a whole frame, so this cannot fail. */
void
outbox_detach_all(struct outbox *outbox)
{
	outbox_cut_trains(outbox);
	for (uint16_t i = 0; i < outbox->count; i++)
		RTE_VERIFY(!rte_pktmbuf_linearize(outbox->mbufs[i]));
}

void
outbox_detach_unowned(struct outbox *outbox)
{
	outbox_cut_trains(outbox);
	for (uint16_t i = 0; i < outbox->count; i++) {
		const struct rte_mbuf *payload = outbox->mbufs[i]->next;

		if (payload && !attachment_of(payload)->pins[OF_REQUEST])
			RTE_VERIFY(!rte_pktmbuf_linearize(outbox->mbufs[i]));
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
