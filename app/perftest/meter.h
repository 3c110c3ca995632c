/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Turns a growing count of messages into rates. A timed test leaves out a margin at its
 * start and at its end, as perftest does. The clock is read once per slice and phase.
 */
#ifndef PERFTEST_METER_H
#define PERFTEST_METER_H

#include <stdbool.h>
#include <stdint.h>

enum meter_phase {
	METER_IDLE,
	METER_WARMING_UP,
	METER_MEASURING,
	METER_COOLING_DOWN,
	METER_TIME_IS_UP,
};

struct meter_reading {
	uint64_t at_ns;
	uint64_t count;
};

/* All zeros is idle. */
struct meter {
	enum meter_phase phase;
	uint64_t phase_ends_ns[METER_TIME_IS_UP + 1];
	struct meter_reading first;
	struct meter_reading last;
	/* The peak is the best rate over any one slice of this many messages. */
	uint64_t slice;
	struct meter_reading slice_start;
	double peak_per_s;
};

/* `duration_s` is 0 for a test that ends by its count, which stands at `count`. */
void meter_start(struct meter *meter, uint64_t duration_s, uint64_t margin_s, uint64_t slice,
		 uint64_t count);

void meter_next_phase(struct meter *meter, uint64_t count);
void meter_next_slice(struct meter *meter, uint64_t count);

/* `now_ns` may be a little old. */
static inline void
meter_update(struct meter *meter, uint64_t now_ns, uint64_t count)
{
	if (meter->phase != METER_IDLE && now_ns >= meter->phase_ends_ns[meter->phase])
		meter_next_phase(meter, count);
	if (meter->phase == METER_MEASURING && count - meter->slice_start.count >= meter->slice)
		meter_next_slice(meter, count);
}

struct meter_reading meter_read(uint64_t count);

/* Ends the measurement with `last`, unless its time has ended it already. */
void meter_stop(struct meter *meter, struct meter_reading last);

uint64_t meter_count(const struct meter *meter);
double meter_average_per_s(const struct meter *meter);
double meter_peak_per_s(const struct meter *meter);

#endif
