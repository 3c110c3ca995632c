/* SPDX-License-Identifier: BSD-3-Clause */
/* One thread runs a pipeline at a time. The data path never waits for its turn. */
#include "base/error.h"
#include "pipeline/schedule.h"

#include <rte_string_fns.h>
#include <unistd.h>
#include <uroce/library.h>

enum {
	/* For a holder that may never go on, as when a signal's handler has interrupted it. */
	ACK_STEPS = 1000,
	ACK_STEP_US = 100,
	STAGED_SPINS = 256,
	STAGED_STEPS = 1 << 16,
};

void
pipeline_serve_call(struct pipeline *pipeline)
{
	/* Acquires from pipeline_call(). */
	struct pipeline_call *call = atomic_load_explicit(&pipeline->call, memory_order_acquire);

	if (likely(!call))
		return;
	pipeline->net.now_ns = pipeline->link->ops->now_ns(pipeline->link);
	call->result = call->function(call->argument);
	if (call->result < 0)
		rte_strlcpy(call->reason, uroce_last_error(), sizeof(call->reason));
	pipeline_signal(pipeline);
	pipeline->call = NULL;
	call->is_done = true;
}

static inline int
run_rounds(struct pipeline *pipeline)
{
	int moved = 0;

	while (pipeline_take_token(pipeline)) {
		moved += pipeline_round(pipeline);
		if (pipeline->watch.bell >= 0)
			moved += watch_linger(pipeline);
		pipeline_serve_call(pipeline);
		if (pipeline->watch.bell >= 0)
			watch_hand_over(pipeline, pipeline->arrived);
		if (!pipeline_release_token(pipeline))
			break;
	}
	return moved;
}

/* Verbs programs cancel their CQ threads, and a round has system calls at which that could strike.
 */
int
pipeline_try_run(struct pipeline *pipeline)
{
	int state;

	if (pipeline->mode != UROCE_MODE_ASSISTED)
		return run_rounds(pipeline);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);

	const int moved = run_rounds(pipeline);

	pthread_setcancelstate(state, NULL);
	return moved;
}

int
pipeline_try_share(struct pipeline *pipeline, struct passed_frames *passed)
{
	passed->count = 0;
	if (!pipeline_take_token(pipeline))
		return 0;
	pipeline->passed = passed;

	const int moved = pipeline_round(pipeline);

	pipeline->passed = NULL;
	pipeline_serve_call(pipeline);
	pipeline_release_token(pipeline);
	return moved;
}

uint16_t
pipeline_try_send(struct pipeline *pipeline, struct rte_mbuf **frames, uint16_t count)
{
	if (!pipeline_take_token(pipeline))
		return 0;

	const uint16_t sent = pipeline->link->ops->tx_burst(pipeline->link, frames, count);

	counter_add(&pipeline->counters, COUNTER_tx_frames, sent);
	counter_add(&pipeline->counters, COUNTER_tx_passed, sent);
	pipeline_release_token(pipeline);
	return sent;
}

void
pipeline_await_staged(struct pipeline *pipeline, const struct cq_lane *lane)
{
	const uint32_t releases = pipeline->releases;
	const uint64_t produced = lane->produced;

	for (int i = 0;
	     i < STAGED_STEPS && lane->produced == produced && lane->reserved != produced &&
	     pipeline->token && pipeline->releases == releases;
	     i++)
		if (i < STAGED_SPINS)
			rte_pause();
		else
			sched_yield();
}

void
pipeline_ring(struct uroce_qp *qp, bool may_wait)
{
	struct pipeline *pipeline = qp->pipeline;

	if (!atomic_exchange(&qp->has_rung, true)) {
		qp->next_rung = atomic_load_explicit(&pipeline->rung, memory_order_relaxed);
		while (!atomic_compare_exchange_weak(&pipeline->rung, &qp->next_rung, qp))
			;
	}
	/* The holder ends a stream before it lets go, and then looks at `rung`. */
	if (pipeline->mode == UROCE_MODE_ASSISTED && !(may_wait && qp->is_streaming))
		pipeline_try_run(pipeline);
}

/* Serves whichever call waits, if nobody else is running the pipeline. */
static void
help_or_yield(struct pipeline *pipeline)
{
	if (!pipeline_take_token(pipeline)) {
		sched_yield();
		return;
	}
	pipeline_serve_call(pipeline);
	if (pipeline->watch.bell >= 0)
		watch_hand_over(pipeline, false);
	if (pipeline_release_token(pipeline))
		pipeline_try_run(pipeline);
}

int
pipeline_call(struct pipeline *pipeline, int (*function)(void *argument), void *argument)
{
	struct pipeline_call call = { .function = function, .argument = argument };
	int state;

	if (pipeline_check_owner(pipeline))
		return -EPERM;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	while (!atomic_compare_exchange_strong(&pipeline->call, &(struct pipeline_call *){ NULL },
					       &call))
		help_or_yield(pipeline);
	while (!call.is_done)
		help_or_yield(pipeline);
	pthread_setcancelstate(state, NULL);
	return call.result < 0 ? error_set(-call.result, "%s", call.reason) : call.result;
}

void
pipeline_try_acknowledge(struct pipeline *pipeline)
{
	struct pipeline_call *call = &pipeline->ack_call;
	bool is_posted = false;
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	for (int i = 0; i < ACK_STEPS; i++) {
		is_posted = is_posted ||
			    atomic_compare_exchange_strong(&pipeline->call,
							   &(struct pipeline_call *){ NULL }, call);
		help_or_yield(pipeline);
		if (is_posted && pipeline->call != call)
			break;
		usleep(ACK_STEP_US);
	}
	pthread_setcancelstate(state, NULL);
}
