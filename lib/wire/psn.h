/* SPDX-License-Identifier: BSD-3-Clause */
/* Packet sequence numbers, which wrap at 24 bits. */
#ifndef UROCE_WIRE_PSN_H
#define UROCE_WIRE_PSN_H

#include <stdint.h>

enum {
	PSN_MASK = 0xffffff
};

/* How far a is ahead of b, from -2^23 to 2^23 - 1. Bits above the 24th are ignored. */
static inline int32_t
psn_diff(uint32_t a, uint32_t b)
{
	return (int32_t)((a - b) << 8) >> 8;
}

#endif
