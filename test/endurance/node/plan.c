/* SPDX-License-Identifier: BSD-3-Clause */
#include "plan.h"

#include "sim/random.h"

uint8_t source[SOURCE_SIZE];

uint64_t
plan_draw(uint64_t seed, uint64_t index)
{
	struct sim_random random = { seed };

	random.state = sim_random_next(&random) + index;
	return sim_random_next(&random);
}

void
plan_fill_source(void)
{
	for (uint32_t i = 0; i < SOURCE_SIZE; i++)
		source[i] = (uint8_t)plan_draw(0, i);
}

/* Each power of two is as likely a limit as any other, and one length in four is at its limit. */
struct step
plan_step(uint64_t seed, uint32_t index)
{
	struct sim_random random = { plan_draw(seed, index) };
	const uint32_t limit = LARGEST_MESSAGE >> sim_random_between(&random, 0, 18);
	struct step step = { .kind = sim_random_between(&random, 0, STEP_KINDS - 1) };

	step.length =
		sim_random_between(&random, 0, 3) ? sim_random_between(&random, 0, limit) : limit;
	step.offset = sim_random_between(&random, 0, SOURCE_SIZE - LARGEST_MESSAGE);
	if (step_is_atomic(step))
		step.length = sizeof(uint64_t);
	return step;
}

struct step
plan_datagram(uint64_t seed, uint32_t index)
{
	struct step step = plan_step(~seed, index);

	step.length %= LARGEST_DATAGRAM + 1;
	return step;
}

uint32_t
plan_next_arrival(uint64_t seed, uint32_t index)
{
	for (;; index++) {
		const enum step_kind kind = plan_step(seed, index).kind;

		if (kind == STEP_SEND || kind == STEP_WRITE_WITH_IMM)
			return index;
	}
}
