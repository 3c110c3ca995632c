/* SPDX-License-Identifier: BSD-3-Clause */
#include "pipeline/schedule.h"

enum {
	/* So a latency class that could fill the link leaves the bulk one round in eight. */
	MOST_PASSED_OVER = 7
};

void
schedule_init(struct pipeline *pipeline)
{
	TAILQ_INIT(&pipeline->schedule.runnable[CLASS_BULK]);
	TAILQ_INIT(&pipeline->schedule.runnable[CLASS_LATENCY]);
	TAILQ_INIT(&pipeline->schedule.parked);
	pipeline->schedule.shaper = shaper_for(pipeline->link->bits_per_s);
}

static void
fire(struct timer *timer)
{
	struct uroce_qp *qp = container_of(timer, struct uroce_qp, timer);
	struct pipeline *pipeline = qp->pipeline;

	if (qp_deadline_ns(qp) > pipeline->net.now_ns) {
		watch(pipeline, qp);
		return;
	}
	qp_expire(qp);
	schedule(pipeline, qp);
}

void
schedule_expire(struct pipeline *pipeline)
{
	wheel_expire(&pipeline->schedule.timers, pipeline->net.now_ns, fire);
}

static inline bool
has_room(const struct pipeline *pipeline)
{
	return pipeline->net.outbox.count < pipeline->net.outbox.burst &&
	       transport_has_room(&pipeline->transport);
}

/* QPs take turns until there is a burst. Each has at most one, so the round is bounded. */
static inline void
give_turns(struct pipeline *pipeline, enum service_class service)
{
	struct qp_list *runnable = &pipeline->schedule.runnable[service];
	const struct uroce_qp *last = TAILQ_LAST(runnable, qp_list);

	while (last && has_room(pipeline)) {
		struct uroce_qp *qp = TAILQ_FIRST(runnable);

		requeue(pipeline, qp, qp_transmit(qp));
		watch(pipeline, qp);
		if (qp == last)
			break;
	}
}

static inline void
serve_classes(struct pipeline *pipeline)
{
	struct schedule *schedule = &pipeline->schedule;

	if (likely(TAILQ_EMPTY(&schedule->runnable[CLASS_LATENCY]))) {
		give_turns(pipeline, CLASS_BULK);
		return;
	}
	if (!has_room(pipeline))
		return;

	const bool is_bulk_first = schedule->bulk_passed_over == MOST_PASSED_OVER;

	give_turns(pipeline, is_bulk_first ? CLASS_BULK : CLASS_LATENCY);
	schedule->bulk_passed_over =
		is_bulk_first || has_room(pipeline) ? 0 : schedule->bulk_passed_over + 1;
	give_turns(pipeline, is_bulk_first ? CLASS_LATENCY : CLASS_BULK);
}

static inline uint64_t
wire_bytes(const struct transport *transport)
{
	return transport->sent_bytes - transport->looped_bytes;
}

void
schedule_give_turns(struct pipeline *pipeline)
{
	struct shaper *shaper = &pipeline->schedule.shaper;
	struct transport *transport = &pipeline->transport;
	const uint64_t now_ns = pipeline->net.now_ns, start_bytes = wire_bytes(transport);

	if (shaper_due_ns(shaper) > now_ns)
		return;
	if (shaper->ns_per_byte)
		transport->stop_bytes = transport->sent_bytes + shaper_open(shaper, now_ns);
	serve_classes(pipeline);
	shaper_close(shaper, wire_bytes(transport) - start_bytes,
		     !transport_has_room(transport) && schedule_has_runnable(&pipeline->schedule));
}

void
schedule_unpark(struct pipeline *pipeline)
{
	while (!TAILQ_EMPTY(&pipeline->schedule.parked))
		requeue(pipeline, TAILQ_FIRST(&pipeline->schedule.parked), QP_RUNNABLE);
}

void
schedule_remove(struct pipeline *pipeline, struct uroce_qp *qp)
{
	requeue(pipeline, qp, QP_IDLE);
	wheel_cancel(&pipeline->schedule.timers, &qp->timer);
	stop_retiring(qp);
}

void
schedule_last_replies(struct pipeline *pipeline)
{
	for (uint32_t i = 0; i <= pipeline->qps.mask; i++) {
		struct uroce_qp *qp = pipeline->qps.slots[i].object;

		if (qp && !outbox_room(&pipeline->net.outbox))
			egress_burst(pipeline);
		if (qp)
			qp_send_last_reply(qp);
	}
}

static uint64_t
deadline_of(struct timer *timer)
{
	return qp_deadline_ns(container_of(timer, struct uroce_qp, timer));
}

uint64_t
schedule_deadline_ns(const struct pipeline *pipeline)
{
	const uint64_t room_ns = shaper_due_ns(&pipeline->schedule.shaper);
	uint64_t deadline_ns = wheel_least_ns(&pipeline->schedule.timers, deadline_of);

	if (schedule_has_runnable(&pipeline->schedule) && room_ns > pipeline->net.now_ns)
		deadline_ns = RTE_MIN(deadline_ns, room_ns);
	return LIST_EMPTY(&pipeline->schedule.retiring)
		       ? deadline_ns
		       : RTE_MIN(deadline_ns, pipeline->net.now_ns + STALL_NS);
}
