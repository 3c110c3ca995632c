/* SPDX-License-Identifier: BSD-3-Clause */
#include "model/arena.h"

#include "fixture/world.h"

enum {
	MAX_GUARD = 16
};

static uint32_t
draw(const struct arena *arena, uint32_t low, uint32_t high)
{
	return sim_random_between(arena->random, low, high);
}

uint8_t *
arena_shadow(const struct arena *arena, const void *real)
{
	return arena->shadow + ((const uint8_t *)real - arena->real);
}

uint8_t *
arena_take(struct arena *arena, uint32_t length)
{
	const uint32_t before = draw(arena, 1, MAX_GUARD), size = before + length + 1;
	const uint8_t *content = pattern + draw(arena, 0, AREA_SIZE - size);
	uint8_t *real = arena->real + arena->used;

	CHECK(arena->used + size <= ARENA_SIZE, "the arena is full");
	memcpy(real, content, size);
	memcpy(arena->shadow + arena->used, content, size);
	arena->used += size;
	return real + before;
}

ptrdiff_t
arena_mismatch(const struct arena *arena, const uint8_t *real, size_t length)
{
	const uint8_t *shadow = arena_shadow(arena, real);

	if (!memcmp(real, shadow, length))
		return -1;
	while (*real == *shadow++)
		real++;
	return real - arena->real;
}

void
buffer_draw(struct arena *arena, struct buffer *buffer, uint32_t length, uint32_t max_sge,
	    uint32_t mtu)
{
	buffer->count = (int)(draw(arena, 0, 1) ? 1 : draw(arena, length ? 1 : 0, max_sge));
	for (int i = 0; i < buffer->count; i++) {
		const uint32_t left = buffer->count - i;
		uint32_t piece = draw(arena, 0, RTE_MIN(length, 2 * length / left + 1));

		if (!draw(arena, 0, 3))
			piece = RTE_MIN(length, draw(arena, 0, 1) * mtu);
		if (left == 1)
			piece = length;
		buffer->sges[i] = (struct uroce_sge){ 0 };
		if (piece)
			buffer->sges[i] = (struct uroce_sge){
				.addr = (uintptr_t)arena_take(arena, piece),
				.length = piece,
				.lkey = arena->lkeys[draw(arena, 0, ARENA_KEYS - 1)],
			};
		length -= piece;
	}
}

void
buffer_read(const struct buffer *buffer, uint8_t *out, uint32_t length)
{
	for (const struct uroce_sge *sge = buffer->sges; length; sge++) {
		const uint32_t piece = RTE_MIN(sge->length, length);

		if (piece)
			out = mempcpy(out, (const void *)sge->addr, piece);
		length -= piece;
	}
}

void
buffer_expect(struct arena *arena, const struct buffer *buffer, const uint8_t *bytes,
	      uint32_t length)
{
	for (const struct uroce_sge *sge = buffer->sges; length; sge++) {
		const uint32_t piece = RTE_MIN(sge->length, length);

		if (piece)
			memcpy(arena_shadow(arena, (const void *)sge->addr), bytes, piece);
		bytes += piece;
		length -= piece;
	}
}

ptrdiff_t
buffer_mismatch(const struct arena *arena, const struct buffer *buffer)
{
	ptrdiff_t offset = -1;

	for (int i = 0; i < buffer->count && offset < 0; i++)
		if (buffer->sges[i].length)
			offset = arena_mismatch(arena, (const uint8_t *)buffer->sges[i].addr,
						buffer->sges[i].length);
	return offset;
}

void
buffer_reuse(struct arena *arena, const struct buffer *buffer)
{
	for (const struct uroce_sge *sge = buffer->sges; sge < buffer->sges + buffer->count; sge++)
		if (sge->length) {
			memset((void *)sge->addr, BLANK, sge->length);
			memset(arena_shadow(arena, (const void *)sge->addr), BLANK, sge->length);
		}
}
