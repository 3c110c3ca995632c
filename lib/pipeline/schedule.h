/* SPDX-License-Identifier: BSD-3-Clause */
/* The lists in which a pipeline keeps the QPs that wait for something. */
#ifndef UROCE_PIPELINE_SCHEDULE_H
#define UROCE_PIPELINE_SCHEDULE_H

#include "pipeline/pipeline.h"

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
watch(struct pipeline *pipeline, struct uroce_qp *qp)
{
	const uint64_t deadline_ns = qp_deadline_ns(qp);

	if (qp->awaits_mbufs && !qp->is_retiring) {
		LIST_INSERT_HEAD(&pipeline->retiring, qp, in_retiring);
		qp->is_retiring = true;
	}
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
stop_retiring(struct uroce_qp *qp)
{
	if (qp->is_retiring)
		LIST_REMOVE(qp, in_retiring);
	qp->is_retiring = false;
}

static inline void
schedule(struct pipeline *pipeline, struct uroce_qp *qp)
{
	if (qp->queue != QP_RUNNABLE)
		requeue(pipeline, qp, QP_RUNNABLE);
	watch(pipeline, qp);
}

#endif
