/* SPDX-License-Identifier: BSD-3-Clause */
/* A node's memory and its shadow, handed out piece by piece with guard bytes between. */
#ifndef TEST_SIM_MODEL_ARENA_H
#define TEST_SIM_MODEL_ARENA_H

#include "sim/random.h"

#include <stddef.h>
#include <uroce/uroce.h>

enum {
	BUFFER_MAX_SGE = 32,
	ARENA_SIZE = 4 << 20,
	ARENA_KEYS = 2,
};

struct arena {
	struct sim_random *random;
	uint8_t *real, *shadow;
	size_t used;
	struct uroce_mr *mr;
	uint32_t lkeys[ARENA_KEYS], rkeys[ARENA_KEYS]; /* each covers all of it */
};

struct buffer {
	struct uroce_sge sges[BUFFER_MAX_SGE];
	int count;
};

/* Random bytes, the same as in the shadow. */
uint8_t *arena_take(struct arena *arena, uint32_t length);
uint8_t *arena_shadow(const struct arena *arena, const void *real);
/* The offset of the first byte that differs from its shadow, or -1. */
ptrdiff_t arena_mismatch(const struct arena *arena, const uint8_t *real, size_t length);

/* Cuts `length` bytes into entries, some empty and some ending with a packet. */
void buffer_draw(struct arena *arena, struct buffer *buffer, uint32_t length, uint32_t max_sge,
		 uint32_t mtu);
/* Copies the start of the real buffer. */
void buffer_read(const struct buffer *buffer, uint8_t *out, uint32_t length);
/* Writes the start of its shadow. */
void buffer_expect(struct arena *arena, const struct buffer *buffer, const uint8_t *bytes,
		   uint32_t length);
ptrdiff_t buffer_mismatch(const struct arena *arena, const struct buffer *buffer);
/* Overwrites a buffer and its shadow, as an application may once it has the buffer back. */
void buffer_reuse(struct arena *arena, const struct buffer *buffer);

#endif
