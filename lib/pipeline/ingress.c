/* SPDX-License-Identifier: BSD-3-Clause */
/* From received frames to their QPs. */
#include "pipeline/schedule.h"

#include <uroce/datagram.h>

static inline void
deliver_to_qp(struct pipeline *pipeline, struct uroce_qp *qp, const struct packet *packet,
	      const struct frame *frame)
{
	qp_receive(qp, packet, frame);
	schedule(pipeline, qp);
}

static enum counter
deliver_to_group(struct pipeline *pipeline, const struct group *group, const struct packet *packet,
		 const struct frame *frame)
{
	if (packet->qpn != UROCE_MULTICAST_QPN)
		return COUNTER_drop_unknown_qp;
	for (uint32_t i = 0; i < group->member_count; i++)
		deliver_to_qp(pipeline, group->members[i], packet, frame);
	return NO_DROP;
}

static __rte_always_inline enum counter
deliver(struct pipeline *pipeline, const struct frame *frame, const struct group *group)
{
	struct packet packet;
	const enum counter drop = packet_parse(frame->body, frame->body_length, &packet);

	if (unlikely(drop != NO_DROP))
		return drop;
	if (unlikely(packet.op->flags & OP_RDETH))
		return COUNTER_drop_reliable_datagram;
	if (unlikely(group))
		return deliver_to_group(pipeline, group, &packet, frame);

	struct uroce_qp *qp = id_table_find(&pipeline->qps, packet.qpn);

	if (likely(qp)) {
		deliver_to_qp(pipeline, qp, &packet, frame);
		return NO_DROP;
	}
	if (packet.qpn == MANAGEMENT_QPN && pipeline->management)
		return pipeline->management->receive(pipeline->management, &packet, frame);
	return COUNTER_drop_unknown_qp;
}

void
ingress_deliver(struct pipeline *pipeline, struct rte_mbuf *const *mbufs, uint16_t count)
{
	for (uint16_t i = 0; i < count; i++) {
		const struct group *group;
		struct frame frame;

		if (!net_receive(&pipeline->net, mbufs[i], &frame, &group))
			continue;

		const enum counter drop = deliver(pipeline, &frame, group);

		if (unlikely(drop != NO_DROP))
			counter_bump(&pipeline->counters, drop);
	}
}

/* Leaves our frames at the start of `mbufs`, and returns how many they are. */
static __rte_noinline uint16_t
deliver_or_pass(struct pipeline *pipeline, struct rte_mbuf **mbufs, uint16_t count)
{
	struct passed_frames *passed = pipeline->passed;
	uint16_t ours = 0;

	for (uint16_t i = 0; i < count; i++) {
		const struct group *group;
		struct frame frame;
		const enum net_verdict verdict = net_sort(&pipeline->net, mbufs[i], &frame, &group);

		if (verdict == NET_PASS) {
			passed->mbufs[passed->count++] = mbufs[i];
			continue;
		}
		mbufs[ours++] = mbufs[i];

		const enum counter drop =
			verdict == NET_DELIVER ? deliver(pipeline, &frame, group) : NO_DROP;

		if (unlikely(drop != NO_DROP))
			counter_bump(&pipeline->counters, drop);
	}
	counter_add(&pipeline->counters, COUNTER_rx_passed, passed->count);
	return ours;
}

static __rte_noinline uint16_t
receive_from_sockets(struct pipeline *pipeline)
{
	/* A short message, and perhaps the ACK of ours. */
	enum {
		ONE_EXCHANGE = 2
	};
	struct frame frames[LINK_BURST];
	/* The reply to what has just come leaves without another system call before it. */
	const bool is_replying = pipeline->transport.may_hold_acks && pipeline->rung;
	const uint16_t count =
		is_replying ? 0
			    : pipeline->link->sockets->receive(pipeline->link, frames, LINK_BURST);

	pipeline->transport.has_held_ack = false;
	pipeline->transport.may_hold_acks = count && count <= ONE_EXCHANGE;
	for (const struct frame *frame = frames; frame < frames + count; frame++) {
		const bool is_to_group = gid_is_multicast(&frame->destination);
		const struct group *group =
			unlikely(is_to_group)
				? group_find(&pipeline->net.groups, &frame->destination)
				: NULL;
		const enum counter drop = is_to_group && !group ? COUNTER_drop_other_host
								: deliver(pipeline, frame, group);

		if (unlikely(drop != NO_DROP))
			counter_bump(&pipeline->counters, drop);
	}
	return count;
}

uint16_t
ingress_burst(struct pipeline *pipeline)
{
	if (pipeline->link->sockets)
		return receive_from_sockets(pipeline);

	struct rte_mbuf *mbufs[LINK_BURST];
	const uint16_t count = pipeline->link->ops->rx_burst(pipeline->link, mbufs, LINK_BURST);

	if (!count)
		return 0;
	egress_reclaim(pipeline); /* so that the ACKs find their requests free to complete */
	if (pipeline->passed) {
		rte_pktmbuf_free_bulk(mbufs, deliver_or_pass(pipeline, mbufs, count));
	} else {
		ingress_deliver(pipeline, mbufs, count);
		rte_pktmbuf_free_bulk(mbufs, count);
	}
	counter_add(&pipeline->counters, COUNTER_rx_frames, count);
	return count;
}
