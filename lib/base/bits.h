/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets of small numbers, such as pipelines, as the bits of a word. */
#ifndef UROCE_BASE_BITS_H
#define UROCE_BASE_BITS_H

#include <stdint.h>

/* From the lowest up. The set is read once. */
#define FOR_EACH_BIT(bit, set) \
	for (uint32_t bit, bit##_rest = (set); /* NOLINT(bugprone-macro-parentheses): a name */ \
	     bit##_rest && ((bit) = __builtin_ctz(bit##_rest), 1); bit##_rest &= bit##_rest - 1)

#endif
