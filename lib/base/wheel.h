/* SPDX-License-Identifier: BSD-3-Clause */
/* Timers that cost the same however many there are. They fire up to a tick late, never early. */
#ifndef UROCE_BASE_WHEEL_H
#define UROCE_BASE_WHEEL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

enum {
	WHEEL_SLOTS = 1024,
	WHEEL_TICK_SHIFT = 22, /* 4 ms */
};

struct timer {
	uint64_t tick; /* 0 while it is not set */
	LIST_ENTRY(timer) in_slot;
};

/* All zeros is an empty wheel. */
struct wheel {
	uint64_t done_tick; /* the last whose timers have fired */
	uint64_t due_tick;  /* no timer is sooner */
	uint32_t count;
	LIST_HEAD(timer_list, timer) slots[WHEEL_SLOTS];
};

/* The timer may be set already. */
void wheel_set(struct wheel *wheel, struct timer *timer, uint64_t deadline_ns);
void wheel_cancel(struct wheel *wheel, struct timer *timer);
/* `fire` may set and cancel any timer. */
void wheel_expire(struct wheel *wheel, uint64_t now_ns, void (*fire)(struct timer *timer));

static inline uint64_t
wheel_due_ns(const struct wheel *wheel)
{
	return wheel->count ? wheel->due_tick << WHEEL_TICK_SHIFT : UINT64_MAX;
}

#endif
