/* SPDX-License-Identifier: BSD-3-Clause */
#include "ethdev/vmxnet3.h"

#include "ethdev/port.h"

/* Returns false for want of an mbuf. A payload is at most a page long, so one cut is enough. */
static bool
cut_payload_at_page(struct rte_mbuf *frame)
{
	struct rte_mbuf *payload = frame->next;

	if (!payload)
		return true;

	const uint16_t in_page = RTE_PGSIZE_4K - rte_pktmbuf_iova(payload) % RTE_PGSIZE_4K;

	if (payload->data_len <= in_page)
		return true;

	struct rte_mbuf *front = rte_pktmbuf_alloc(frame->pool);

	if (!front)
		return false;
	/* The original holds what the two share, so it goes second and is freed last. */
	rte_pktmbuf_attach(front, payload);
	front->data_len = in_page;
	front->next = payload;
	payload->data_off += in_page;
	payload->data_len -= in_page;
	frame->next = front;
	frame->nb_segs++;
	return true;
}

/* QEMU's model drops a frame if the IOMMU maps one of its segments to pages that lie apart. */
uint16_t
vmxnet3_tx_burst(struct link *link, struct rte_mbuf **frames, uint16_t count)
{
	uint16_t ready = 0;

	while (ready < count && cut_payload_at_page(frames[ready]))
		ready++;
	return port_tx_burst(link, frames, ready);
}

/* The driver begins each burst by freeing what has been sent, even an empty one. */
void
vmxnet3_tx_reclaim(struct link *link)
{
	struct rte_mbuf *none = NULL;

	port_tx_burst(link, &none, 0);
}
