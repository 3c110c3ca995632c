/* SPDX-License-Identifier: BSD-3-Clause */
#include "queue/cq.h"

#include "base/bits.h"
#include "base/error.h"
#include "queue/alloc.h"

#include <assert.h>
#include <limits.h>
#include <rte_bitops.h>

static_assert(sizeof(struct uroce_wc) == 64, "the layout of a completion is frozen");

struct uroce_cq *
cq_create(uint32_t depth, uint32_t pipelines, bool single_thread)
{
	struct uroce_cq *cq = alloc_lines(sizeof(*cq) + pipelines * sizeof(*cq->lanes));

	if (!cq)
		return NULL;
	cq->depth = depth;
	cq->single_thread = single_thread;
	pthread_spin_init(&cq->lock, PTHREAD_PROCESS_PRIVATE);
	pthread_mutex_init(&cq->arming_lock, NULL);
	for (uint32_t i = 0; i < pipelines; i++) {
		cq->lanes[i].cq = cq;
		cq->lanes[i].notice.object = &cq->lanes[i];
	}
	return cq;
}

void
cq_destroy(struct uroce_cq *cq)
{
	event_forget(&cq->notice);
	event_forget(&cq->events);
	FOR_EACH_BIT(i, cq->open_lanes)
		free(cq->lanes[i].ring);
	free(cq);
}

static struct uroce_wc *
make_ring(uint32_t depth)
{
	struct uroce_wc *ring = alloc_lines(rte_align32pow2(depth) * sizeof(*ring));

	return ring ? ring : error_null(ENOMEM, "no memory for a CQ of %u entries", depth);
}

static void
move_to_ring(struct cq_lane *lane, struct uroce_wc *ring, uint32_t depth)
{
	const uint32_t mask = rte_align32pow2(depth) - 1;

	for (uint64_t i = lane->consumed; i != lane->produced; i++)
		ring[i & mask] = lane->ring[i & lane->mask];
	free(lane->ring);
	lane->ring = ring;
	lane->mask = mask;
	lane->depth = depth;
	lane->consumed_seen = lane->consumed;
}

int
cq_open_lane(struct uroce_cq *cq, uint32_t pipeline)
{
	if (cq->lanes[pipeline].ring)
		return 0;

	struct uroce_wc *ring = make_ring(cq->depth);

	if (!ring)
		return -ENOMEM;
	move_to_ring(&cq->lanes[pipeline], ring, cq->depth);
	cq->open_lanes |= 1U << pipeline;
	return 0;
}

static inline uint64_t
count_held(const struct uroce_cq *cq)
{
	uint64_t held = 0;

	FOR_EACH_BIT(i, cq->open_lanes) {
		const uint64_t consumed = cq->lanes[i].consumed;

		held += cq->lanes[i].reserved - consumed;
	}
	return held;
}

int
cq_resize(struct uroce_cq *cq, uint32_t depth)
{
	struct uroce_wc *rings[CHAR_BIT * sizeof(cq->open_lanes)] = { 0 };
	const uint32_t held = count_held(cq);
	int error = 0;

	if (cq->overrun)
		return error_set(EINVAL, "the CQ has overrun; make a new one");
	if (held > depth)
		return error_set(EINVAL, "the CQ holds %u completions; poll some first", held);
	FOR_EACH_BIT(i, cq->open_lanes)
		if (!(rings[i] = make_ring(depth)))
			error = -ENOMEM;
	FOR_EACH_BIT(i, cq->open_lanes)
		if (error)
			free(rings[i]);
		else
			move_to_ring(&cq->lanes[i], rings[i], depth);
	if (!error)
		cq->depth = depth;
	return error;
}

/* Those that stay move towards the newest, so that `consumed` only grows. */
void
cq_discard(struct cq_lane *lane, uint32_t qp_num)
{
	uint64_t oldest = lane->produced;

	for (uint64_t i = oldest; i != lane->consumed; i--)
		if (lane->ring[(i - 1) & lane->mask].qp_num != qp_num)
			lane->ring[--oldest & lane->mask] = lane->ring[(i - 1) & lane->mask];
	lane->consumed = oldest;
}

/* Under the lock: whether a completion since the arming is one that it has asked for. */
static bool
meets_arming(const struct cq_lane *lane, uint64_t produced)
{
	const enum cq_arming armed = lane->cq->armed;

	return armed && (armed == CQ_ANY ? produced : lane->solicited) > lane->armed_at;
}

/*
 * A completion can be polled before its round has raised the event. It belongs to the arming before
 * this one, so that event is raised here.
 */
void
cq_arm(struct uroce_cq *cq, enum cq_arming arming)
{
	bool is_met = false;
	int state;

	pthread_mutex_lock(&cq->arming_lock);
	FOR_EACH_BIT(i, cq->open_lanes) {
		const uint64_t produced = cq->lanes[i].produced;

		is_met |= meets_arming(&cq->lanes[i], produced);
		cq->lanes[i].armed_at = produced;
	}
	if (is_met || arming > cq->armed)
		cq->armed = arming;
	pthread_mutex_unlock(&cq->arming_lock);
	atomic_thread_fence(memory_order_seq_cst); /* with cq_notify() */
	if (!is_met)
		return;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	event_post(&cq->notice, 1);
	pthread_setcancelstate(state, NULL);
}

void
cq_notify(struct cq_lane *lane)
{
	struct uroce_cq *cq = lane->cq;

	/* With cq_arm(): we see it armed, or the poll that follows sees the entries. */
	atomic_thread_fence(memory_order_seq_cst);
	if (!cq->armed)
		return;
	pthread_mutex_lock(&cq->arming_lock);

	const bool is_met = meets_arming(lane, lane->produced);

	if (is_met)
		cq->armed = CQ_UNARMED;
	pthread_mutex_unlock(&cq->arming_lock);
	if (is_met)
		event_post(&cq->notice, 1);
}

static inline uint32_t
take_from(struct cq_lane *lane, uint32_t max, struct uroce_wc *wc)
{
	const uint64_t consumed = atomic_load_explicit(&lane->consumed, memory_order_relaxed);
	/* Acquires from cq_publish(). */
	const uint64_t ready =
		atomic_load_explicit(&lane->produced, memory_order_acquire) - consumed;
	const uint32_t count = RTE_MIN(ready, (uint64_t)max);

	for (uint32_t i = 0; i < count; i++)
		wc[i] = lane->ring[(consumed + i) & lane->mask];
	if (count)
		atomic_store_explicit(&lane->consumed, consumed + count, memory_order_release);
	return count;
}

/* Begins behind the lane that filled the last poll, so that a busy one hides no other. */
static __rte_noinline uint32_t
take_in_turn(struct uroce_cq *cq, uint32_t lanes, uint32_t max, struct uroce_wc *wc)
{
	const uint32_t later = lanes & UINT32_MAX << cq->first_lane;
	const uint32_t halves[] = { later, lanes & ~later };
	uint32_t count = 0;

	for (size_t half = 0; half < RTE_DIM(halves); half++) {
		FOR_EACH_BIT(i, halves[half]) {
			count += take_from(&cq->lanes[i], max - count, wc + count);
			if (count == max) {
				cq->first_lane = i + 1;
				return count;
			}
		}
	}
	return count;
}

static inline int
take_alone(struct uroce_cq *cq, uint32_t max, struct uroce_wc *wc)
{
	/* Read first, so that no completion from before the overrun is missed. */
	const bool overrun = cq->overrun;
	const uint32_t lanes = cq->open_lanes;
	const uint32_t count = rte_is_power_of_2(lanes)
				       ? take_from(&cq->lanes[__builtin_ctz(lanes)], max, wc)
				       : take_in_turn(cq, lanes, max, wc);

	if (count)
		return (int)count;
	return count_held(cq) ? -EAGAIN : unlikely(overrun) ? -EOVERFLOW : 0;
}

int
cq_take(struct uroce_cq *cq, uint32_t max, struct uroce_wc *wc)
{
	if (cq->single_thread)
		return take_alone(cq, max, wc);
	/* An empty CQ costs no lock. Any other waits for it: its caller may sleep on a 0. */
	if (!count_held(cq) && !cq->overrun)
		return 0;
	pthread_spin_lock(&cq->lock);

	const int count = take_alone(cq, max, wc);

	pthread_spin_unlock(&cq->lock);
	return count;
}
