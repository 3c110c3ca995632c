/* SPDX-License-Identifier: BSD-3-Clause */
#include "pattern.h"

#include <endian.h>

#define UNIT_WORDS (PATTERN_UNIT / sizeof(uint64_t))
/* Within a unit the words only count up by this, so the loops compile to a few vector additions. */
#define STEP UINT64_C(0x2545f4914f6cdd1d)

static uint64_t
first_word(uint64_t seed, uint64_t offset)
{
	return pattern_mix(seed * STEP + offset);
}

void
pattern_fill(uint64_t seed, uint64_t offset, uint64_t *data, uint32_t length)
{
	for (uint32_t done = 0; done < length; done += PATTERN_UNIT, data += UNIT_WORDS) {
		uint64_t word = first_word(seed, offset + done);

		for (unsigned int i = 0; i < UNIT_WORDS; i++, word += STEP)
			data[i] = htole64(word);
	}
}

uint32_t
pattern_consume(uint64_t seed, uint64_t offset, uint64_t *data, uint32_t length)
{
	for (uint32_t done = 0; done < length; done += PATTERN_UNIT, data += UNIT_WORDS) {
		uint64_t word = first_word(seed, offset + done), difference = 0;

#pragma GCC unroll 8
		for (unsigned int i = 0; i < UNIT_WORDS; i++, word += STEP)
			difference |= data[i] ^ htole64(word);
		if (difference)
			return done;
		data[0] = ~data[0];
	}
	return length;
}
