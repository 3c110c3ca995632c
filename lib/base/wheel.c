/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/wheel.h"

#include <rte_common.h>

void
wheel_cancel(struct wheel *wheel, struct timer *timer)
{
	if (!timer->tick)
		return;
	LIST_REMOVE(timer, in_slot);
	timer->tick = 0;
	wheel->count--;
}

void
wheel_set(struct wheel *wheel, struct timer *timer, uint64_t deadline_ns)
{
	wheel_cancel(wheel, timer);
	timer->tick = RTE_MAX(deadline_ns >> WHEEL_TICK_SHIFT, wheel->done_tick) + 1;
	LIST_INSERT_HEAD(&wheel->slots[timer->tick % WHEEL_SLOTS], timer, in_slot);
	if (!wheel->count++ || timer->tick < wheel->due_tick)
		wheel->due_tick = timer->tick;
}

/* A slot also has the timers of later turns. */
static void
take_ripe(struct timer_list *slot, uint64_t now_tick, struct timer_list *ripe)
{
	for (struct timer *next, *timer = LIST_FIRST(slot); timer; timer = next) {
		next = LIST_NEXT(timer, in_slot);
		if (timer->tick <= now_tick) {
			LIST_REMOVE(timer, in_slot);
			LIST_INSERT_HEAD(ripe, timer, in_slot);
		}
	}
}

void
wheel_expire(struct wheel *wheel, uint64_t now_ns, void (*fire)(struct timer *timer))
{
	const uint64_t now_tick = now_ns >> WHEEL_TICK_SHIFT, first = wheel->due_tick;
	struct timer_list ripe = LIST_HEAD_INITIALIZER(ripe);

	if (wheel_due_ns(wheel) > now_ns)
		return;
	for (uint64_t tick = first; tick <= now_tick && tick < first + WHEEL_SLOTS; tick++)
		take_ripe(&wheel->slots[tick % WHEEL_SLOTS], now_tick, &ripe);
	wheel->done_tick = now_tick;
	wheel->due_tick = now_tick + 1;
	while (wheel->due_tick < now_tick + WHEEL_SLOTS &&
	       LIST_EMPTY(&wheel->slots[wheel->due_tick % WHEEL_SLOTS]))
		wheel->due_tick++;
	for (struct timer *timer; (timer = LIST_FIRST(&ripe));) {
		wheel_cancel(wheel, timer);
		fire(timer);
	}
}
