/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/window.h"

enum {
	LEAST_SIZE = 2,
	/* While no queue shows, it grows by one for so many packets, and not just once a window. */
	PACKETS_PER_QUICK_STEP = 8,
};

/* The size at which the last round trip would have been half as long again as the shortest. */
static uint32_t
size_that_fits(const struct window *window)
{
	if (!window->last_rtt_ns)
		return 0;
	return (uint64_t)window->last_size * window->least_rtt_ns * 3 / 2 / window->last_rtt_ns;
}

static void
shrink_to(struct window *window, uint32_t size)
{
	window->size = RTE_MIN((uint32_t)window->size, RTE_MAX(size, (uint32_t)LEAST_SIZE));
	window->acked = 0;
}

/* A loss with no queue behind it is the wire's fault, and sending less would not help. */
void
window_shrink_after_loss(struct window *window)
{
	const uint32_t least = (window->size * 5U + 7) / 8, most = window->size * 15U / 16;
	const uint32_t size = RTE_MAX(size_that_fits(window), least);

	shrink_to(window, RTE_MIN(size, most));
}

/* The path may be another by now, so its shortest round trip is measured anew. */
void
window_shrink_after_timeout(struct window *window)
{
	shrink_to(window, window->size / 2);
	window->least_rtt_ns = window->last_rtt_ns = 0;
}

void
window_grow(struct window *window, uint32_t acked, uint32_t most)
{
	const uint32_t step = window->size < size_that_fits(window)
				      ? RTE_MIN(window->size, (uint16_t)PACKETS_PER_QUICK_STEP)
				      : window->size;

	acked += window->acked;
	window->size = RTE_MIN(window->size + acked / step, most);
	window->acked = acked % step;
}
