/* SPDX-License-Identifier: BSD-3-Clause */
#include "queue/cq.h"

#include "queue/alloc.h"

#include <assert.h>
#include <errno.h>

static_assert(sizeof(struct uroce_wc) == 64, "the layout of a completion is frozen");

struct uroce_cq *
cq_create(uint32_t depth, bool single_thread)
{
	const uint32_t slots = rte_align32pow2(depth);
	struct uroce_cq *cq = alloc_lines(sizeof(*cq) + slots * sizeof(*cq->ring));

	if (!cq)
		return NULL;
	cq->ring = (struct uroce_wc *)(cq + 1);
	cq->mask = slots - 1;
	cq->depth = depth;
	cq->single_thread = single_thread;
	rte_spinlock_init(&cq->lock);
	return cq;
}

void
cq_destroy(struct uroce_cq *cq)
{
	free(cq);
}

static inline int
take_alone(struct uroce_cq *cq, uint32_t max, struct uroce_wc *wc)
{
	/* Read first, so that no completion from before the overrun is missed. */
	const bool overrun = cq->overrun;
	const uint64_t consumed = atomic_load_explicit(&cq->consumed, memory_order_relaxed);
	/* Acquires from cq_publish(). */
	const uint64_t ready = atomic_load_explicit(&cq->produced, memory_order_acquire) - consumed;
	const uint32_t count = RTE_MIN(ready, (uint64_t)max);

	if (!ready)
		return overrun ? -EOVERFLOW : 0;
	for (uint32_t i = 0; i < count; i++)
		wc[i] = cq->ring[(consumed + i) & cq->mask];
	atomic_store_explicit(&cq->consumed, consumed + count, memory_order_release);
	return (int)count;
}

int
cq_take(struct uroce_cq *cq, uint32_t max, struct uroce_wc *wc)
{
	if (cq->single_thread)
		return take_alone(cq, max, wc);
	/* To a poller that loses, the other one has taken what there was. */
	if (!rte_spinlock_trylock(&cq->lock))
		return 0;

	const int count = take_alone(cq, max, wc);

	rte_spinlock_unlock(&cq->lock);
	return count;
}
