/* SPDX-License-Identifier: BSD-3-Clause */
#include "pipeline/pipeline.h"

#include "base/bits.h"
#include "base/trap.h"
#include "pipeline/schedule.h"

#include <unistd.h>
#include <uroce/event.h>

enum {
	PORT_CHECK_NS = 50000000,
};

static int
send_last_replies(void *argument)
{
	struct pipeline *pipeline = argument;

	schedule_last_replies(pipeline);
	egress_drain(pipeline);
	return 0;
}

int
pipeline_init(struct crew *crew, uint32_t index, struct link *link, enum uroce_mode mode)
{
	struct pipeline *pipeline = &crew->pipelines[index];

	pipeline->crew = crew;
	pipeline->index = index;
	pipeline->link = link;
	pipeline->mode = mode;
	pipeline->fork_depth = fork_depth;
	pipeline->watch.bell = -1;
	pipeline->transport = (struct transport){
		.net = &pipeline->net,
		.counters = &pipeline->counters,
		.keys = { .pipeline = index, .all = crew->views },
		.handles = &crew->handles,
	};
	crew->views[index] = &pipeline->transport.keys;
	pipeline->ack_call =
		(struct pipeline_call){ .function = send_last_replies, .argument = pipeline };
	schedule_init(pipeline);
	pipeline->port_events.queue = &crew->events;
	pipeline->port_was_up = link->ops->is_up(link);
	pipeline->port_check_ns = index == FIRST_PIPELINE || link->ops->bits_per_s ? 0 : NEVER;
	if (net_init(&pipeline->net, link, &pipeline->counters, index) ||
	    transport_init(&pipeline->transport, link) ||
	    id_table_init_part(&pipeline->qps, index, crew->count))
		return -ENOMEM;
	return handover_init(pipeline);
}

void
pipeline_free(struct pipeline *pipeline)
{
	syncer_stop(&pipeline->transport.syncer);
	egress_drain(pipeline);
	tap_close(&pipeline->tap);
	if (pipeline->management)
		pipeline->management->free(pipeline->management);
	net_free(&pipeline->net);
	transport_free(&pipeline->transport);
	if (pipeline->watch.bell >= 0)
		close(pipeline->watch.bell);
	id_table_free(&pipeline->qps);
	event_forget(&pipeline->port_events);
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
	schedule_remove(pipeline, qp);
	if (qp->type == UROCE_QPT_UD)
		group_leave_all(&pipeline->crew->pipelines[FIRST_PIPELINE].net, qp);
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

static inline void
tend_neighbours(struct pipeline *pipeline)
{
	struct neighbour_table *neighbours = &pipeline->net.neighbours;

	if (unlikely(neighbours->has_news)) {
		neighbours->has_news = false;
		schedule_unpark(pipeline);
		if (pipeline->management) {
			pipeline->management->has_new_neighbour = true;
			pipeline->management->due_ns = 0;
		}
	}
	if (unlikely(net_due_ns(&pipeline->net) <= pipeline->net.now_ns))
		net_send_due(&pipeline->net);
}

/* A link that is down keeps the speed that it had. */
static void
follow_speed(struct pipeline *pipeline)
{
	struct link *link = pipeline->link;
	const uint64_t bits_per_s = link->ops->bits_per_s ? link->ops->bits_per_s(link) : 0;

	if (!bits_per_s || bits_per_s == link->bits_per_s)
		return;
	link->bits_per_s = bits_per_s;
	pipeline->schedule.shaper = shaper_for(bits_per_s);
	transport_follow_speed(&pipeline->transport, link);
}

static void
check_port(struct pipeline *pipeline)
{
	pipeline->port_check_ns = pipeline->net.now_ns + PORT_CHECK_NS;
	follow_speed(pipeline);
	if (pipeline->index != FIRST_PIPELINE ||
	    pipeline->link->ops->is_up(pipeline->link) == pipeline->port_was_up)
		return;
	pipeline->port_was_up = !pipeline->port_was_up;
	event_note(&pipeline->transport.events, &pipeline->port_events,
		   pipeline->port_was_up ? UROCE_EVENT_PORT_ACTIVE : UROCE_EVENT_PORT_ERR);
}

static void
knock(struct pipeline *pipeline)
{
	FOR_EACH_BIT(i, pipeline->knocks) {
		pipeline->crew->pipelines[i].is_knocked = true;
		watch_knock(&pipeline->crew->pipelines[i]);
	}
	pipeline->knocks = 0;
}

static __rte_noinline int
answer_knock(struct pipeline *pipeline)
{
	struct management *management = pipeline->management;

	/* Acquires from knock(): all that was left before any knock so far. */
	atomic_exchange(&pipeline->is_knocked, false);
	if (management && management->has_mail)
		management->due_ns = 0;
	return handover_receive(pipeline);
}

static inline void
release_staged(struct pipeline *pipeline)
{
	const uint32_t releases = atomic_load_explicit(&pipeline->releases, memory_order_relaxed);

	staging_release(&pipeline->transport);
	/* Releases to pipeline_await_staged(). */
	atomic_store_explicit(&pipeline->releases, releases + 1, memory_order_release);
}

void
pipeline_signal(struct pipeline *pipeline)
{
	struct transport *transport = &pipeline->transport;
	struct event_source *source;

	if (transport->staging.count)
		release_staged(pipeline);
	key_leave(&transport->keys);
	trap_leave();
	if (unlikely(pipeline->knocks))
		knock(pipeline);
	if (unlikely(transport->failures.count))
		failure_log_all(&pipeline->failure_log, &transport->failures, pipeline->net.now_ns);
	if (!transport->notices && !transport->events)
		return;
	/* Completions first: an event may say that the last of them has come. */
	for (source = event_take_noted(&transport->notices); source; source = source->next_noted) {
		cq_notify(source->object);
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
	if (unlikely(atomic_load_explicit(&pipeline->is_knocked, memory_order_relaxed)))
		moved += answer_knock(pipeline);
	answer_rings(pipeline);
	if (unlikely(wheel_due_ns(&pipeline->schedule.timers) <= now_ns))
		schedule_expire(pipeline);
	if (unlikely(pipeline->port_check_ns <= now_ns))
		check_port(pipeline);
	if (unlikely(syncer_is_busy(&pipeline->transport.syncer)))
		reap_syncs(pipeline);
	tend_neighbours(pipeline);
	if (pipeline->management && unlikely(pipeline->management->due_ns <= now_ns))
		pipeline->management->poll(pipeline->management);
	if (schedule_has_runnable(&pipeline->schedule))
		schedule_give_turns(pipeline);
	moved += egress_burst(pipeline);
	if (!LIST_EMPTY(&pipeline->schedule.retiring))
		egress_retire(pipeline);
	pipeline_signal(pipeline);
	atomic_store_explicit(&pipeline->last_round_ns, now_ns, memory_order_relaxed);
	if (!moved)
		return 0;
	atomic_store_explicit(&pipeline->last_traffic_ns, now_ns, memory_order_relaxed);
	if (unlikely(now_ns < pipeline->timed_until_ns))
		pipeline->busy_ns += pipeline->link->ops->now_ns(pipeline->link) - now_ns;
	return moved;
}

uint64_t
pipeline_deadline_ns(const struct pipeline *pipeline)
{
	const struct neighbour_table *neighbours = &pipeline->net.neighbours;
	uint64_t deadline_ns = LIST_EMPTY(&neighbours->asking) ? NEVER : neighbours->due_ns;

	if (pipeline->is_knocked)
		return pipeline->net.now_ns;
	deadline_ns = RTE_MIN(deadline_ns, pipeline->net.groups.due_ns);
	deadline_ns = RTE_MIN(deadline_ns, staging_due_ns(&pipeline->transport.staging));
	if (pipeline->management)
		deadline_ns = RTE_MIN(deadline_ns, pipeline->management->due_ns);
	return RTE_MIN(deadline_ns, schedule_deadline_ns(pipeline));
}

uint64_t
pipeline_rest_until_ns(const struct pipeline *pipeline)
{
	/* The others need the speed only once they have work. */
	const uint64_t port_ns =
		pipeline->index == FIRST_PIPELINE ? pipeline->port_check_ns : NEVER;
	const uint64_t own_ns = RTE_MIN(schedule_due_ns(&pipeline->schedule), port_ns);
	const uint64_t link_ns =
		RTE_MIN(net_due_ns(&pipeline->net), staging_due_ns(&pipeline->transport.staging));
	const uint64_t due_ns = RTE_MIN(own_ns, link_ns);

	if (pipeline->is_knocked || pipeline->net.outbox.count ||
	    !LIST_EMPTY(&pipeline->schedule.retiring) || pipeline->link->needs_round ||
	    pipeline->net.neighbours.has_news || syncer_is_busy(&pipeline->transport.syncer))
		return 0;
	return pipeline->management ? RTE_MIN(due_ns, pipeline->management->due_ns) : due_ns;
}
