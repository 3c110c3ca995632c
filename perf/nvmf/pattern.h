/* SPDX-License-Identifier: BSD-3-Clause */
/* What a namespace should hold: it depends on a seed and on the place, and on nothing else. */
#ifndef LOAD_PATTERN_H
#define LOAD_PATTERN_H

#include <stdint.h>

/* Offsets and lengths are multiples of this. */
#define PATTERN_UNIT 512

/* Scrambles a number, so that counting up gives a random sequence. */
static inline uint64_t
pattern_mix(uint64_t value)
{
	value = (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	value = (value ^ value >> 29) * UINT64_C(0xd6e8feb86659fd93);
	return value ^ value >> 32;
}

void pattern_fill(uint64_t seed, uint64_t offset, uint64_t *data, uint32_t length);

/*
 * Returns how many bytes come before the first wrong unit, which is `length` if all is well. Spoils
 * what it has checked, so that a later read that delivers nothing cannot pass.
 */
uint32_t pattern_consume(uint64_t seed, uint64_t offset, uint64_t *data, uint32_t length);

#endif
