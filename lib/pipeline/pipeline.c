/* SPDX-License-Identifier: BSD-3-Clause */
#include "pipeline/pipeline.h"

enum {
	/* Soft-RoCE's own window, which its receive path is known to survive. */
	MAX_WINDOW = 128,
	/*
	 * A receive ring takes the peer's requests, the data of our READs and the ACKs, and has to
	 * have room left for QPs that go over the budget.
	 */
	RX_SLOTS_PER_BUDGET = 4,
};

int
pipeline_init(struct pipeline *pipeline, struct link *link, enum uroce_mode mode)
{
	const uint32_t budget = RTE_MAX(link->rx_slots / RX_SLOTS_PER_BUDGET, 1U);

	pipeline->link = link;
	pipeline->mode = mode;
	pipeline->next_timer_ns = NEVER;
	pipeline->transport = (struct transport){
		.net = &pipeline->net,
		.counters = &pipeline->counters,
		.window = RTE_MIN(budget, (uint32_t)MAX_WINDOW),
		.budget = budget,
	};
	TAILQ_INIT(&pipeline->runnable);
	TAILQ_INIT(&pipeline->parked);
	net_init(&pipeline->net, link, &pipeline->counters);
	return id_table_init(&pipeline->qps);
}

void
pipeline_free(struct pipeline *pipeline)
{
	rte_pktmbuf_free_bulk(pipeline->net.outbox.mbufs, pipeline->net.outbox.count);
	id_table_free(&pipeline->qps);
}

static inline struct qp_list *
list_of(struct pipeline *pipeline, enum qp_queue queue)
{
	return queue == QP_RUNNABLE ? &pipeline->runnable : &pipeline->parked;
}

static inline void
requeue(struct pipeline *pipeline, struct uroce_qp *qp, enum qp_queue queue)
{
	if (qp->queue != QP_IDLE)
		TAILQ_REMOVE(list_of(pipeline, qp->queue), qp, in_queue);
	if (queue != QP_IDLE)
		TAILQ_INSERT_TAIL(list_of(pipeline, queue), qp, in_queue);
	qp->queue = queue;
}

/* Deadlines mostly move away, and those cost nothing here: the next scan finds out. */
static inline void
watch_deadline(struct pipeline *pipeline, struct uroce_qp *qp)
{
	const uint64_t deadline_ns = qp_deadline_ns(qp);

	if (deadline_ns == NEVER)
		return;
	if (!qp->is_timed)
		LIST_INSERT_HEAD(&pipeline->timers, qp, in_timers);
	qp->is_timed = true;
	pipeline->next_timer_ns = RTE_MIN(pipeline->next_timer_ns, deadline_ns);
}

static inline void
stop_watching(struct uroce_qp *qp)
{
	if (qp->is_timed)
		LIST_REMOVE(qp, in_timers);
	qp->is_timed = false;
}

static inline void
schedule(struct pipeline *pipeline, struct uroce_qp *qp)
{
	if (qp->queue != QP_RUNNABLE)
		requeue(pipeline, qp, QP_RUNNABLE);
	watch_deadline(pipeline, qp);
}

void
pipeline_wake(struct pipeline *pipeline, struct uroce_qp *qp)
{
	qp_wake(qp);
	schedule(pipeline, qp);
}

static inline void
answer_rings(struct pipeline *pipeline)
{
	struct uroce_qp *oldest = NULL, *qp, *next;

	if (!atomic_load_explicit(&pipeline->rung, memory_order_relaxed))
		return;
	for (qp = atomic_exchange(&pipeline->rung, NULL); qp; qp = next) {
		next = qp->next_rung;
		qp->next_rung = oldest;
		oldest = qp;
	}
	for (qp = oldest; qp; qp = next) {
		next = qp->next_rung;
		/* Acquires from pipeline_ring(): all that was posted without ringing again. */
		atomic_exchange(&qp->has_rung, false);
		pipeline_wake(pipeline, qp);
	}
}

void
pipeline_remove(struct pipeline *pipeline, struct uroce_qp *qp)
{
	answer_rings(pipeline);
	requeue(pipeline, qp, QP_IDLE);
	stop_watching(qp);
	id_table_remove(&pipeline->qps, qp->qpn);
}

static inline void
reclaim_sent(struct pipeline *pipeline)
{
	if (pipeline->net.outbox.attachments && pipeline->link->ops->tx_reclaim)
		pipeline->link->ops->tx_reclaim(pipeline->link);
}

void
pipeline_release_memory(struct pipeline *pipeline)
{
	outbox_detach_all(&pipeline->net.outbox);
	reclaim_sent(pipeline);
}

static inline void
receive_frame(struct pipeline *pipeline, const struct rte_mbuf *mbuf)
{
	struct frame frame;
	struct packet packet;

	if (!net_receive(&pipeline->net, mbuf, &frame))
		return;

	const enum counter drop = packet_parse(frame.body, frame.body_length, &packet);

	if (unlikely(drop != NO_DROP)) {
		counter_bump(&pipeline->counters, drop);
		return;
	}

	struct uroce_qp *qp = id_table_find(&pipeline->qps, packet.qpn);

	if (unlikely(!qp)) {
		counter_bump(&pipeline->counters, COUNTER_drop_unknown_qp);
		return;
	}
	qp_receive(qp, &packet, &frame.source);
	schedule(pipeline, qp);
}

static inline uint16_t
receive(struct pipeline *pipeline)
{
	struct rte_mbuf *mbufs[LINK_BURST];
	const uint16_t count = pipeline->link->ops->rx_burst(pipeline->link, mbufs, LINK_BURST);

	if (!count)
		return 0;
	reclaim_sent(pipeline); /* so that the ACKs find their requests free to complete */
	for (uint16_t i = 0; i < count; i++)
		receive_frame(pipeline, mbufs[i]);
	rte_pktmbuf_free_bulk(mbufs, count);
	counter_add(&pipeline->counters, COUNTER_rx_frames, count);
	return count;
}

static void
expire_timers(struct pipeline *pipeline)
{
	if (pipeline->transport.wants_memory)
		pipeline_release_memory(pipeline);
	pipeline->transport.wants_memory = false;
	pipeline->next_timer_ns = NEVER;
	for (struct uroce_qp *next, *qp = LIST_FIRST(&pipeline->timers); qp; qp = next) {
		next = LIST_NEXT(qp, in_timers);
		if (qp_deadline_ns(qp) <= pipeline->transport.now_ns) {
			qp_expire(qp);
			schedule(pipeline, qp);
		}
		if (qp_deadline_ns(qp) == NEVER)
			stop_watching(qp);
		watch_deadline(pipeline, qp);
	}
}

static inline void
tend_neighbours(struct pipeline *pipeline)
{
	struct neighbour_table *neighbours = &pipeline->net.neighbours;

	if (unlikely(neighbours->has_news)) {
		neighbours->has_news = false;
		while (!TAILQ_EMPTY(&pipeline->parked))
			requeue(pipeline, TAILQ_FIRST(&pipeline->parked), QP_RUNNABLE);
	}
	if (unlikely(neighbours->due_ns <= pipeline->transport.now_ns))
		net_ask_neighbours(&pipeline->net, pipeline->transport.now_ns);
}

/* QPs take turns until there is a burst. Each has at most one, so the round is bounded. */
static inline void
give_turns(struct pipeline *pipeline)
{
	const struct uroce_qp *last = TAILQ_LAST(&pipeline->runnable, qp_list);

	while (last && pipeline->net.outbox.count < LINK_BURST) {
		struct uroce_qp *qp = TAILQ_FIRST(&pipeline->runnable);

		requeue(pipeline, qp, qp_transmit(qp));
		watch_deadline(pipeline, qp);
		if (qp == last)
			break;
	}
}

static inline uint16_t
transmit(struct pipeline *pipeline)
{
	struct outbox *outbox = &pipeline->net.outbox;

	if (!outbox->count)
		return 0;
	path_frame_all(outbox);

	const uint16_t sent =
		pipeline->link->ops->tx_burst(pipeline->link, outbox->mbufs, outbox->count);

	if (sent < outbox->count)
		counter_bump(&pipeline->counters, COUNTER_tx_ring_full);
	if (sent) {
		outbox_remove(outbox, sent);
		outbox->last_sent_ns = pipeline->transport.now_ns;
		counter_add(&pipeline->counters, COUNTER_tx_frames, sent);
	}
	return sent;
}

int
pipeline_round(struct pipeline *pipeline)
{
	const uint64_t now_ns = pipeline->link->ops->now_ns(pipeline->link);
	int moved;

	pipeline->transport.now_ns = now_ns;
	moved = receive(pipeline);
	answer_rings(pipeline);
	if (unlikely(pipeline->next_timer_ns <= now_ns))
		expire_timers(pipeline);
	tend_neighbours(pipeline);
	give_turns(pipeline);
	moved += transmit(pipeline);
	atomic_store_explicit(&pipeline->last_round_ns, now_ns, memory_order_relaxed);
	if (moved)
		atomic_store_explicit(&pipeline->last_traffic_ns, now_ns, memory_order_relaxed);
	return moved;
}

uint64_t
pipeline_deadline_ns(const struct pipeline *pipeline)
{
	const struct neighbour_table *neighbours = &pipeline->net.neighbours;
	uint64_t deadline_ns = LIST_EMPTY(&neighbours->asking) ? NEVER : neighbours->due_ns;
	const struct uroce_qp *qp;

	LIST_FOREACH(qp, &pipeline->timers, in_timers)
		deadline_ns = RTE_MIN(deadline_ns, qp_deadline_ns(qp));
	return deadline_ns;
}
