/* SPDX-License-Identifier: BSD-3-Clause */
/* Seeds from the traffic in test/captures. */
#ifndef TEST_FUZZ_CAPTURES_H
#define TEST_FUZZ_CAPTURES_H

#include <stddef.h>

/* One seed for each SEND of at least `least` bytes: the prefix, and then its first packet's data.
 */
void seed_captured_sends(const char *name, const void *prefix, size_t prefix_length, size_t least);

#endif
