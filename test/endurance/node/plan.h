/* SPDX-License-Identifier: BSD-3-Clause */
/* What a connection sends. It follows from a seed, so the other end knows what has to arrive. */
#ifndef SOAK_PLAN_H
#define SOAK_PLAN_H

#include <stdbool.h>
#include <stdint.h>

enum {
	LARGEST_MESSAGE = 1 << 18,
	LARGEST_DATAGRAM = 1024,
	SOURCE_SIZE = 4 * LARGEST_MESSAGE,
};

enum step_kind {
	STEP_SEND,
	/* Both are followed by a READ of what they wrote. */
	STEP_WRITE,
	STEP_WRITE_WITH_IMM,
	STEP_READ,
	STEP_FETCH_ADD,
	STEP_COMPARE_SWAP,
	STEP_KINDS,
};

struct step {
	enum step_kind kind;
	/* Its payload, within `source`. */
	uint32_t offset, length;
};

/* Random bytes, the same in every process. */
extern uint8_t source[SOURCE_SIZE];

void plan_fill_source(void);
uint64_t plan_draw(uint64_t seed, uint64_t index);
struct step plan_step(uint64_t seed, uint32_t index);
struct step plan_datagram(uint64_t seed, uint32_t index);
/* The first step from `index` on that takes a receive. */
uint32_t plan_next_arrival(uint64_t seed, uint32_t index);

static inline bool
step_is_atomic(struct step step)
{
	return step.kind == STEP_FETCH_ADD || step.kind == STEP_COMPARE_SWAP;
}

#endif
