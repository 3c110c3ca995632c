/* SPDX-License-Identifier: BSD-3-Clause */
/* From the outbox to the link, and the application's memory back from it. */
#include "pipeline/schedule.h"

#include <unistd.h>

enum {
	DRAIN_STEPS = 20,
	DRAIN_STEP_US = 1000
};

void
egress_reclaim(struct pipeline *pipeline)
{
	if (pipeline->net.outbox.attachments && pipeline->link->ops->tx_reclaim)
		pipeline->link->ops->tx_reclaim(pipeline->link);
}

/* Receives the new frames that are for this device, and keeps those that the link is to have. */
static uint16_t
loop_back(struct pipeline *pipeline, uint16_t first)
{
	struct outbox *outbox = &pipeline->net.outbox;
	uint16_t kept = first, looped = 0;

	for (uint16_t i = first; i < outbox->count; i++) {
		const struct path *path = outbox->paths[i];

		if (path && path->is_local && !path->is_remote) {
			ingress_deliver(pipeline, &outbox->mbufs[i], 1);
			looped++;
		} else if (path && path->is_local) {
			looped += ingress_deliver_own(pipeline, outbox->mbufs[i]);
		}
		if (path && !path->is_remote)
			rte_pktmbuf_free(outbox->mbufs[i]);
		else
			outbox->mbufs[kept++] = outbox->mbufs[i];
	}
	outbox->count = outbox->framed = kept;
	outbox->has_local = false;
	counter_add(&pipeline->counters, COUNTER_looped_frames, looped);
	return looped;
}

/* Frames for a dead link would keep QPs that talk within the device from their turns. */
static void
drop_held(struct pipeline *pipeline)
{
	struct outbox *outbox = &pipeline->net.outbox;

	counter_add(&pipeline->counters, COUNTER_drop_link_down, outbox->count);
	rte_pktmbuf_free_bulk(outbox->mbufs, outbox->count);
	outbox_remove(outbox, outbox->count);
}

uint16_t
egress_burst(struct pipeline *pipeline)
{
	struct outbox *outbox = &pipeline->net.outbox;

	const uint16_t first_new = outbox->framed;

	if (!outbox->count)
		return 0;
	path_frame_all(outbox);
	if (unlikely(pipeline->tap)) {
		if (pipeline->link->seals_chains)
			outbox_detach_unowned(outbox);
		tap_mbufs(&pipeline->tap, outbox->mbufs + first_new, outbox->count - first_new,
			  true);
	}

	const uint16_t looped = unlikely(outbox->has_local) ? loop_back(pipeline, first_new) : 0;

	if (!outbox->count)
		return looped;

	const uint16_t sent =
		pipeline->link->ops->tx_burst(pipeline->link, outbox->mbufs, outbox->count);

	outbox->is_link_down = !sent && !pipeline->link->ops->is_up(pipeline->link);
	if (sent < outbox->count)
		counter_bump(&pipeline->counters, COUNTER_tx_ring_full);
	if (sent) {
		outbox_remove(outbox, sent);
		outbox->last_sent_ns = pipeline->net.now_ns;
		counter_add(&pipeline->counters, COUNTER_tx_frames, sent);
	} else if (outbox->count >= outbox->burst && outbox->is_link_down) {
		drop_held(pipeline);
	}
	/* A READ response that waits must not carry what its source holds once the QP has gone. */
	if (unlikely(outbox->count) && pipeline->link->seals_chains)
		outbox_detach_unowned(outbox);
	return looped + sent;
}

void
egress_drain(struct pipeline *pipeline)
{
	for (int i = 0; i < DRAIN_STEPS && pipeline->net.outbox.count &&
			pipeline->link->ops->is_up(pipeline->link);
	     i++)
		if (!egress_burst(pipeline))
			usleep(DRAIN_STEP_US);
}

void
egress_retire(struct pipeline *pipeline)
{
	const struct outbox *outbox = &pipeline->net.outbox;

	if (outbox->count && pipeline->net.now_ns - outbox->last_sent_ns >= STALL_NS)
		outbox_detach_all(&pipeline->net.outbox);
	egress_reclaim(pipeline);
	for (struct uroce_qp *next, *qp = LIST_FIRST(&pipeline->schedule.retiring); qp; qp = next) {
		next = LIST_NEXT(qp, in_retiring);
		qp_retire(qp);
		if (!qp->awaits_mbufs)
			stop_retiring(qp);
	}
}
