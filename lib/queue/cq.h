/* SPDX-License-Identifier: BSD-3-Clause */
/* The completion ring: the pipeline produces, the application consumes. */
#ifndef UROCE_QUEUE_CQ_H
#define UROCE_QUEUE_CQ_H

#include "queue/event.h"

#include <rte_branch_prediction.h>
#include <rte_common.h>
#include <rte_spinlock.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <uroce/cq.h>

struct uroce_comp_channel {
	struct uroce_device *device;
	struct event_queue events;
	atomic_uint users;
};

/* As bits: what a CQ is armed for, and what it has got in this round. */
enum cq_news {
	CQ_ANY,
	CQ_SOLICITED,
};

struct uroce_cq {
	struct uroce_device *device;
	struct uroce_comp_channel *channel;
	void *context;
	/* These three change only with the pipeline and the pollers both held. */
	struct uroce_wc *ring;
	uint32_t mask;
	uint32_t depth;
	bool single_thread;
	atomic_uint users;

	/* The pipeline writes; released in cq_publish() and cq_reserve(). */
	alignas(RTE_CACHE_LINE_SIZE) _Atomic uint64_t produced;
	atomic_bool overrun;
	uint64_t consumed_seen;
	struct event_source notice; /* for the channel; noted with enum cq_news */
	struct event_source events; /* for the device */
	_Atomic uint32_t armed;	    /* the application sets bits; see cq_notify() */

	/* Pollers write, taking turns by the lock; released in cq_take(). */
	alignas(RTE_CACHE_LINE_SIZE) _Atomic uint64_t consumed;
	rte_spinlock_t lock;
};

/* These three are for the application. cq_create() returns NULL for want of memory. */
struct uroce_cq *cq_create(uint32_t depth, bool single_thread);
void cq_destroy(struct uroce_cq *cq);
/* Returns how many it took, or -EOVERFLOW. */
int cq_take(struct uroce_cq *cq, uint32_t max, struct uroce_wc *wc);

/* On the pipeline, with the pollers held. Records why it fails. */
int cq_resize(struct uroce_cq *cq, uint32_t depth);
/* Likewise. */
void cq_discard(struct uroce_cq *cq, uint32_t qp_num);
/* After a round that brought completions, raises the channel's event if it was asked for. */
void cq_notify(struct uroce_cq *cq, uint32_t news);

/* The next entry to fill. NULL means an overrun, which is for good. */
static inline struct uroce_wc *
cq_reserve(struct uroce_cq *cq)
{
	const uint64_t produced = atomic_load_explicit(&cq->produced, memory_order_relaxed);

	if (unlikely(produced - cq->consumed_seen == cq->depth)) {
		if (!cq->overrun) /* acquires from cq_take() */
			cq->consumed_seen =
				atomic_load_explicit(&cq->consumed, memory_order_acquire);
		if (produced - cq->consumed_seen == cq->depth) {
			cq->overrun = true;
			return NULL;
		}
	}
	return &cq->ring[produced & cq->mask];
}

static inline void
cq_publish(struct uroce_cq *cq)
{
	const uint64_t produced = atomic_load_explicit(&cq->produced, memory_order_relaxed) + 1;

	atomic_store_explicit(&cq->produced, produced, memory_order_release);
}

#endif
