/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Test data: little-endian 64-bit words that count up from a seed in steps that stir every byte.
 * Compilers turn both loops into vector code.
 */
#ifndef PERFTEST_PATTERN_H
#define PERFTEST_PATTERN_H

#include <stddef.h>
#include <stdint.h>

/* 2^64 divided by the golden ratio. */
#define PATTERN_STEP UINT64_C(0x9e3779b97f4a7c15)

/* The word at `index`, which is also the seed of the rest. */
static inline uint64_t
pattern_word(uint64_t seed, uint64_t index)
{
	return seed + index * PATTERN_STEP;
}

static inline uint8_t
pattern_byte(uint64_t seed, size_t offset)
{
	return (uint8_t)(pattern_word(seed, offset / 8) >> offset % 8 * 8);
}

void pattern_fill(uint8_t *bytes, size_t length, uint64_t seed);

/* Makes every byte differ from the pattern. */
void pattern_fill_opposite(uint8_t *bytes, size_t length, uint64_t seed);

/* Returns the offset of the first wrong byte, or `length`. */
size_t pattern_match(const uint8_t *bytes, size_t length, uint64_t seed);

#endif
