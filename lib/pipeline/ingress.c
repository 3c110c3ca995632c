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

static inline void
count_drop(struct pipeline *pipeline, enum counter drop)
{
	if (unlikely(drop != NO_DROP))
		counter_bump(&pipeline->counters, drop);
}

static inline void
share_lesson(struct pipeline *pipeline)
{
	if (pipeline->net.neighbours.has_lesson)
		handover_lesson(pipeline);
}

static enum counter
deliver_to_group(struct pipeline *pipeline, const struct group *group, const struct packet *packet,
		 const struct frame *frame)
{
	if (packet->qpn != UROCE_MULTICAST_QPN)
		return COUNTER_drop_unknown_qp;
	for (uint32_t i = 0; i < group->member_count; i++) {
		struct uroce_qp *qp = group->members[i];

		if (qp->pipeline == pipeline)
			deliver_to_qp(pipeline, qp, packet, frame);
		else
			count_drop(pipeline, handover_packet(pipeline, frame, qp->qpn));
	}
	return NO_DROP;
}

/* For a packet that is for none of this pipeline's QPs. */
static __rte_noinline enum counter
deliver_elsewhere(struct pipeline *pipeline, const struct packet *packet, const struct frame *frame)
{
	if (id_part(packet->qpn, pipeline->crew->count) != pipeline->index)
		return handover_packet(pipeline, frame, packet->qpn);
	if (packet->qpn != MANAGEMENT_QPN || !pipeline->management)
		return COUNTER_drop_unknown_qp;

	const enum counter drop =
		pipeline->management->receive(pipeline->management, packet, frame);

	share_lesson(pipeline);
	return drop;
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

	if (unlikely(!qp))
		return deliver_elsewhere(pipeline, &packet, frame);
	deliver_to_qp(pipeline, qp, &packet, frame);
	return NO_DROP;
}

void
ingress_deliver_handed(struct pipeline *pipeline, const struct frame *frame, uint32_t qpn)
{
	struct uroce_qp *qp = id_table_find(&pipeline->qps, qpn);
	struct packet packet;

	if (packet_parse(frame->body, frame->body_length, &packet) != NO_DROP)
		return; /* the other pipeline has parsed the same bytes */
	if (qp)
		deliver_to_qp(pipeline, qp, &packet, frame);
	else if (packet.qpn == qpn)
		count_drop(pipeline, deliver_elsewhere(pipeline, &packet, frame));
}

/* Only the first pipeline knows the groups. ARP's broadcasts need none. */
static inline bool
is_for_first(const struct pipeline *pipeline, const struct rte_mbuf *mbuf)
{
	const struct rte_ether_addr *to = rte_pktmbuf_mtod(mbuf, const struct rte_ether_addr *);

	return unlikely(pipeline->index != FIRST_PIPELINE) && mbuf->data_len >= sizeof(*to) &&
	       rte_is_multicast_ether_addr(to) && !rte_is_broadcast_ether_addr(to);
}

void
ingress_deliver(struct pipeline *pipeline, struct rte_mbuf *const *mbufs, uint16_t count)
{
	for (uint16_t i = 0; i < count; i++) {
		const struct group *group;
		struct frame frame;

		if (is_for_first(pipeline, mbufs[i]))
			count_drop(pipeline, handover_frame(pipeline, mbufs[i], false));
		else if (likely(net_receive(&pipeline->net, mbufs[i], &frame, &group)))
			count_drop(pipeline, deliver(pipeline, &frame, group));
		else
			share_lesson(pipeline);
	}
}

bool
ingress_deliver_own(struct pipeline *pipeline, struct rte_mbuf *mbuf)
{
	struct frame frame;

	if (pipeline->index != FIRST_PIPELINE) {
		count_drop(pipeline, handover_frame(pipeline, mbuf, true));
		return false;
	}
	if (frame_parse(rte_pktmbuf_mtod(mbuf, uint8_t *), mbuf->data_len, &frame) != NO_DROP ||
	    !group_find(&pipeline->net.groups, &frame.destination))
		return false;
	ingress_deliver(pipeline, &mbuf, 1);
	return true;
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
		enum net_verdict verdict = NET_PASS;

		if (is_for_first(pipeline, mbufs[i]))
			count_drop(pipeline, handover_frame(pipeline, mbufs[i], false));
		else
			verdict = net_sort(&pipeline->net, mbufs[i], &frame, &group);
		if (verdict == NET_DELIVER)
			count_drop(pipeline, deliver(pipeline, &frame, group));
		else
			share_lesson(pipeline);
		if (verdict == NET_PASS)
			passed->mbufs[passed->count++] = mbufs[i];
		else
			mbufs[ours++] = mbufs[i];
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
	struct frame frames[LINK_SOCKET_BURST];
	/* The reply to what has just come leaves without another system call before it. */
	const bool is_replying =
		pipeline->arrived && pipeline->arrived <= ONE_EXCHANGE && pipeline->rung;
	const uint16_t count =
		is_replying
			? 0
			: pipeline->link->sockets->receive(pipeline->link, frames, RTE_DIM(frames));

	if (unlikely(pipeline->tap) && count)
		tap_frames(&pipeline->tap, frames, count);
	for (const struct frame *frame = frames; frame < frames + count; frame++) {
		const bool is_to_group = gid_is_multicast(&frame->destination);
		const struct group *group =
			unlikely(is_to_group)
				? group_find(&pipeline->net.groups, &frame->destination)
				: NULL;

		count_drop(pipeline, is_to_group && !group ? COUNTER_drop_other_host
							   : deliver(pipeline, frame, group));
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
	if (unlikely(pipeline->tap))
		tap_mbufs(&pipeline->tap, mbufs, count, false);
	egress_reclaim(pipeline); /* so that the ACKs find their requests free to complete */
	if (pipeline->passed) {
		rte_pktmbuf_free_bulk(mbufs, deliver_or_pass(pipeline, mbufs, count));
	} else {
		ingress_deliver(pipeline, mbufs, count);
		if (pipeline->link->ops->rx_return)
			pipeline->link->ops->rx_return(pipeline->link, mbufs, count);
		else
			rte_pktmbuf_free_bulk(mbufs, count);
	}
	counter_add(&pipeline->counters, COUNTER_rx_frames, count);
	return count;
}
