/* SPDX-License-Identifier: BSD-3-Clause */
#include "queue/cq.h"

#include "base/error.h"
#include "queue/alloc.h"

#include <assert.h>

static_assert(sizeof(struct uroce_wc) == 64, "the layout of a completion is frozen");

struct uroce_cq *
cq_create(uint32_t depth, bool single_thread)
{
	struct uroce_cq *cq = alloc_lines(sizeof(*cq));

	if (!cq || cq_resize(cq, depth)) {
		free(cq);
		return NULL;
	}
	cq->single_thread = single_thread;
	rte_spinlock_init(&cq->lock);
	return cq;
}

void
cq_destroy(struct uroce_cq *cq)
{
	event_forget(&cq->notice);
	event_forget(&cq->events);
	free(cq->ring);
	free(cq);
}

int
cq_resize(struct uroce_cq *cq, uint32_t depth)
{
	const uint32_t mask = rte_align32pow2(depth) - 1;
	const uint32_t held = cq->produced - cq->consumed;

	if (cq->overrun)
		return error_set(EINVAL, "the CQ has overrun; make a new one");
	if (held > depth)
		return error_set(EINVAL, "the CQ holds %u completions; poll some first", held);

	struct uroce_wc *ring = alloc_lines((mask + 1) * sizeof(*ring));

	if (!ring)
		return error_set(ENOMEM, "no memory for a CQ of %u entries", depth);
	for (uint64_t i = cq->consumed; i != cq->produced; i++)
		ring[i & mask] = cq->ring[i & cq->mask];
	free(cq->ring);
	cq->ring = ring;
	cq->mask = mask;
	cq->depth = depth;
	cq->consumed_seen = cq->consumed;
	return 0;
}

/* Those that stay move towards the newest, so that `consumed` only grows. */
void
cq_discard(struct uroce_cq *cq, uint32_t qp_num)
{
	uint64_t oldest = cq->produced;

	for (uint64_t i = oldest; i != cq->consumed; i--)
		if (cq->ring[(i - 1) & cq->mask].qp_num != qp_num)
			cq->ring[--oldest & cq->mask] = cq->ring[(i - 1) & cq->mask];
	cq->consumed = oldest;
}

void
cq_notify(struct uroce_cq *cq, uint32_t news)
{
	/* With uroce_req_notify_cq(): we see it armed, or the poll that follows sees the entries.
	 */
	atomic_thread_fence(memory_order_seq_cst);
	if (cq->armed & news) {
		cq->armed = 0;
		event_post(&cq->notice, 1);
	}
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

	const uint64_t consumed = cq->consumed;

	/* An empty CQ costs no lock. Any other waits for it: its caller may sleep on a 0. */
	if (cq->produced == consumed && !cq->overrun)
		return 0;
	rte_spinlock_lock(&cq->lock);

	const int count = take_alone(cq, max, wc);

	rte_spinlock_unlock(&cq->lock);
	return count;
}
