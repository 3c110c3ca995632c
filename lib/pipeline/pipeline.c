/* SPDX-License-Identifier: BSD-3-Clause */
#include "pipeline/pipeline.h"

#include "base/error.h"
#include "pipeline/schedule.h"

#include <uroce/event.h>

enum {
	/* Soft-RoCE's own window, which its receive path is known to survive. */
	MAX_WINDOW = 128,
	/*
	 * A receive ring takes the peer's requests, the data of our READs and the ACKs, and has to
	 * have room left for QPs that go over the budget.
	 */
	RX_SLOTS_PER_BUDGET = 4,
	PORT_CHECK_NS = 50000000,
};

int
pipeline_init(struct pipeline *pipeline, struct link *link, enum uroce_mode mode)
{
	const uint32_t budget = RTE_MAX(link->rx_slots / RX_SLOTS_PER_BUDGET, 1U);

	pipeline->link = link;
	pipeline->mode = mode;
	pipeline->fork_depth = fork_depth;
	pipeline->watch.bell = -1;
	pipeline->next_timer_ns = NEVER;
	pipeline->transport = (struct transport){
		.net = &pipeline->net,
		.counters = &pipeline->counters,
		.window = RTE_MIN(budget, (uint32_t)MAX_WINDOW),
		.budget = budget,
		.spares_acks = link->sockets,
	};
	TAILQ_INIT(&pipeline->runnable);
	TAILQ_INIT(&pipeline->parked);
	pipeline->port_events.queue = &pipeline->events;
	pipeline->port_was_up = link->ops->is_up(link);

	const int error = event_queue_init(&pipeline->events);

	if (error)
		return error;
	pipeline->events.early_types = 1 << UROCE_EVENT_COMM_EST | 1 << UROCE_EVENT_SQ_DRAINED;
	if (net_init(&pipeline->net, link, &pipeline->counters) || id_table_init(&pipeline->qps) ||
	    id_table_init(&pipeline->transport.keys) || id_table_init(&pipeline->transport.handles))
		return error_set(ENOMEM, "no memory for a pipeline");
	return 0;
}

void
pipeline_free(struct pipeline *pipeline)
{
	syncer_stop(&pipeline->transport.syncer);
	egress_drain(pipeline);
	if (pipeline->management)
		pipeline->management->free(pipeline->management);
	net_free(&pipeline->net);
	event_queue_free(&pipeline->events);
	id_table_free(&pipeline->transport.handles);
	id_table_free(&pipeline->transport.keys);
	id_table_free(&pipeline->qps);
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
	stop_retiring(qp);
	if (qp->type == UROCE_QPT_UD)
		group_leave_all(&pipeline->net, qp);
	id_table_remove(&pipeline->qps, qp->qpn);
}

static void
reap_syncs(struct pipeline *pipeline)
{
	for (const struct sync_job *job; (job = syncer_poll(&pipeline->transport.syncer));) {
		struct uroce_qp *qp = id_table_find(&pipeline->qps, job->qpn);

		if (qp) {
			qp_synced(qp, job);
			schedule(pipeline, qp);
		}
	}
}

void
pipeline_release_memory(struct pipeline *pipeline)
{
	outbox_detach_all(&pipeline->net.outbox);
	egress_reclaim(pipeline);
	reap_syncs(pipeline);
}

static void
expire_timers(struct pipeline *pipeline)
{

	pipeline->next_timer_ns = NEVER;
	for (struct uroce_qp *next, *qp = LIST_FIRST(&pipeline->timers); qp; qp = next) {
		next = LIST_NEXT(qp, in_timers);
		if (qp_deadline_ns(qp) <= pipeline->net.now_ns) {
			qp_expire(qp);
			schedule(pipeline, qp);
		}
		if (qp_deadline_ns(qp) == NEVER)
			stop_watching(qp);
		watch(pipeline, qp);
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
		if (pipeline->management) {
			pipeline->management->has_new_neighbour = true;
			pipeline->management->due_ns = 0;
		}
	}
	if (unlikely(net_due_ns(&pipeline->net) <= pipeline->net.now_ns))
		net_send_due(&pipeline->net);
}

/* QPs take turns until there is a burst. Each has at most one, so the round is bounded. */
static inline void
give_turns(struct pipeline *pipeline)
{
	const struct uroce_qp *last = TAILQ_LAST(&pipeline->runnable, qp_list);

	while (last && pipeline->net.outbox.count < LINK_BURST) {
		struct uroce_qp *qp = TAILQ_FIRST(&pipeline->runnable);

		requeue(pipeline, qp, qp_transmit(qp));
		watch(pipeline, qp);
		if (qp == last)
			break;
	}
}

/* A change waits until the last one has been taken, so that up and down alternate. */
static void
check_port(struct pipeline *pipeline)
{
	pipeline->port_check_ns = pipeline->net.now_ns + PORT_CHECK_NS;
	if (pipeline->port_events.pending ||
	    pipeline->link->ops->is_up(pipeline->link) == pipeline->port_was_up)
		return;
	pipeline->port_was_up = !pipeline->port_was_up;
	event_note(&pipeline->transport.events, &pipeline->port_events,
		   pipeline->port_was_up ? UROCE_EVENT_PORT_ACTIVE : UROCE_EVENT_PORT_ERR);
}

void
pipeline_signal(struct pipeline *pipeline)
{
	struct transport *transport = &pipeline->transport;
	struct event_source *source;

	if (!transport->notices && !transport->events)
		return;
	/* Completions first: an event may say that the last of them has come. */
	for (source = event_take_noted(&transport->notices); source; source = source->next_noted) {
		cq_notify(source->object, source->noted);
		source->noted = 0;
	}
	for (source = event_take_noted(&transport->events); source; source = source->next_noted) {
		event_post(source, source->noted);
		source->noted = 0;
	}
}

int
pipeline_round(struct pipeline *pipeline)
{
	const uint64_t now_ns = pipeline->link->ops->now_ns(pipeline->link);
	int moved;

	pipeline->net.now_ns = now_ns;
	moved = pipeline->arrived = ingress_burst(pipeline);
	answer_rings(pipeline);
	if (unlikely(pipeline->next_timer_ns <= now_ns))
		expire_timers(pipeline);
	if (unlikely(pipeline->port_check_ns <= now_ns))
		check_port(pipeline);
	if (unlikely(syncer_is_busy(&pipeline->transport.syncer)))
		reap_syncs(pipeline);
	tend_neighbours(pipeline);
	if (pipeline->management && unlikely(pipeline->management->due_ns <= now_ns))
		pipeline->management->poll(pipeline->management);
	give_turns(pipeline);
	moved += egress_burst(pipeline);
	if (!LIST_EMPTY(&pipeline->retiring))
		egress_retire(pipeline);
	pipeline_signal(pipeline);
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

	deadline_ns = RTE_MIN(deadline_ns, pipeline->net.groups.due_ns);
	if (pipeline->management)
		deadline_ns = RTE_MIN(deadline_ns, pipeline->management->due_ns);
	if (!LIST_EMPTY(&pipeline->retiring))
		deadline_ns = RTE_MIN(deadline_ns, pipeline->net.now_ns + STALL_NS);
	LIST_FOREACH(qp, &pipeline->timers, in_timers)
		deadline_ns = RTE_MIN(deadline_ns, qp_deadline_ns(qp));
	return deadline_ns;
}

uint64_t
pipeline_rest_until_ns(const struct pipeline *pipeline)
{
	const uint64_t own_ns = RTE_MIN(pipeline->next_timer_ns, pipeline->port_check_ns);
	const uint64_t due_ns = RTE_MIN(own_ns, net_due_ns(&pipeline->net));

	if (!TAILQ_EMPTY(&pipeline->runnable) || pipeline->net.outbox.count ||
	    !LIST_EMPTY(&pipeline->retiring) || pipeline->link->needs_round ||
	    pipeline->net.neighbours.has_news || syncer_is_busy(&pipeline->transport.syncer))
		return 0;
	return pipeline->management ? RTE_MIN(due_ns, pipeline->management->due_ns) : due_ns;
}
