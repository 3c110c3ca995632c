/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The model: random requests for one QP, carried out one after another on a shadow of memory.
 * Whatever the wire does, the real memory must come to equal its shadow.
 */
#ifndef TEST_SIM_MODEL_PLAN_H
#define TEST_SIM_MODEL_PLAN_H

#include "sim/random.h"

#include <stddef.h>
#include <uroce/uroce.h>

enum {
	PLAN_MAX_SGE = 32,
	PLAN_MAX_REQUESTS = 32,
	ARENA_SIZE = 2 << 20,
	ARENA_KEYS = 2,
};

/* A node's memory, handed out piece by piece with guard bytes between. */
struct arena {
	uint8_t *real, *shadow;
	size_t used;
	uint32_t lkeys[ARENA_KEYS], rkeys[ARENA_KEYS]; /* each covers all of it */
};

struct buffer {
	struct uroce_sge sges[PLAN_MAX_SGE];
	int count;
};

struct request {
	struct uroce_send_wr wr;
	struct buffer local;
	uint32_t length;
	/* The part of the plan's target that it touches, and whether nothing later changes that. */
	uint32_t target_offset, target_length;
	bool has_last_word;
	bool takes_receive;
	struct buffer receive;
	enum uroce_wc_opcode send_opcode, receive_opcode;
};

struct plan {
	/* The caller fills these. */
	struct sim_random *random;
	struct arena *near, *far;
	struct uroce_qp_cap cap; /* of both QPs */
	uint32_t mtu;

	uint8_t *target; /* what its WRITEs, READs and atomics share, in the far arena */
	uint32_t target_size;
	struct request requests[PLAN_MAX_REQUESTS];
	uint32_t count;
};

/* Draws the requests, fills their buffers and leaves their effects in the shadows. */
void plan_draw(struct plan *plan);

/* The offset of the first byte that differs from its shadow, or -1. */
ptrdiff_t arena_mismatch(const struct arena *arena, const uint8_t *real, size_t length);
ptrdiff_t buffer_mismatch(const struct arena *arena, const struct buffer *buffer);
/* Overwrites a buffer and its shadow, as an application may once it has the buffer back. */
void buffer_reuse(struct arena *arena, const struct buffer *buffer);

#endif
