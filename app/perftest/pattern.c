/* SPDX-License-Identifier: BSD-3-Clause */
#include "pattern.h"

#include <endian.h>
#include <string.h>

static inline void
fill_flipped(uint8_t *bytes, size_t length, uint64_t word, uint64_t flipped_bits)
{
	size_t words = length / 8;
	uint64_t stored;

	for (size_t i = 0; i < words; i++, word += PATTERN_STEP) {
		stored = htole64(word ^ flipped_bits);
		memcpy(bytes + 8 * i, &stored, 8);
	}
	stored = htole64(word ^ flipped_bits);
	memcpy(bytes + 8 * words, &stored, length % 8);
}

void
pattern_fill(uint8_t *bytes, size_t length, uint64_t seed)
{
	fill_flipped(bytes, length, seed, 0);
}

void
pattern_fill_opposite(uint8_t *bytes, size_t length, uint64_t seed)
{
	fill_flipped(bytes, length, seed, UINT64_MAX);
}

size_t
pattern_match(const uint8_t *bytes, size_t length, uint64_t seed)
{
	size_t words = length / 8;
	uint64_t word = seed;
	uint64_t wrong_bits = 0;

	for (size_t i = 0; i < words; i++, word += PATTERN_STEP) {
		uint64_t stored;

		memcpy(&stored, bytes + 8 * i, 8);
		wrong_bits |= le64toh(stored) ^ word;
	}
	size_t offset = wrong_bits ? 0 : 8 * words;

	while (offset < length && bytes[offset] == pattern_byte(seed, offset))
		offset++;
	return offset;
}
