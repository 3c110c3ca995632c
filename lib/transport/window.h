/* SPDX-License-Identifier: BSD-3-Clause */
/* How many packets a requester may have in flight, and the round trips that this follows from. */
#ifndef UROCE_TRANSPORT_WINDOW_H
#define UROCE_TRANSPORT_WINDOW_H

#include <rte_common.h>
#include <stdbool.h>
#include <stdint.h>

struct window {
	uint16_t size;
	uint16_t acked; /* since it last grew */
	/* One packet at a time is timed. */
	uint32_t timed_psn;
	uint64_t timed_ns;   /* 0: none is */
	bool is_timed_fresh; /* it has not been sent before */
	uint16_t timed_size;
	uint16_t last_size; /* when the packet of `last_rtt_ns` left */
	/* All are 0 until there is a measurement. */
	uint32_t last_rtt_ns;
	uint32_t least_rtt_ns;
	uint32_t smooth_rtt_ns;
};

void window_shrink_after_loss(struct window *window);
void window_shrink_after_timeout(struct window *window);
void window_grow(struct window *window, uint32_t acked, uint32_t most);

static inline void
window_time(struct window *window, uint32_t psn, bool is_fresh, uint64_t now_ns)
{
	window->timed_psn = psn;
	window->timed_ns = now_ns;
	window->timed_size = window->size;
	window->is_timed_fresh = is_fresh;
}

/* The answer to a resend may be to the first copy, so it can prove a queue but not its absence. */
static inline void
window_note_rtt(struct window *window, uint32_t rtt_ns)
{
	window->timed_ns = 0;
	if (!window->smooth_rtt_ns)
		window->smooth_rtt_ns = rtt_ns;
	window->smooth_rtt_ns += (rtt_ns >> 3) - (window->smooth_rtt_ns >> 3);
	if (!window->is_timed_fresh && rtt_ns <= window->last_rtt_ns)
		return;
	window->last_size = window->timed_size;
	window->last_rtt_ns = rtt_ns;
	if (!window->least_rtt_ns || rtt_ns < window->least_rtt_ns)
		window->least_rtt_ns = rtt_ns;
}

#endif
