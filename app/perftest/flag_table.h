/* SPDX-License-Identifier: BSD-3-Clause */
/* Every flag: ours, and those of perftest 4.5 and 25. */
#ifndef PERFTEST_FLAG_TABLE_H
#define PERFTEST_FLAG_TABLE_H

#include <stddef.h>
#include <stdint.h>

#define MAX_FLAGS 160

enum flag_kind {
	FLAG_SWITCH,
	FLAG_COUNT,
	FLAG_BYTES,
	FLAG_TEXT,
	FLAG_NAME,
	FLAG_ALWAYS_SO, /* asks for what is the case anyway */
	FLAG_REFUSED,
	FLAG_HELP,
	FLAG_VERSION,
};

struct flag {
	const char *name; /* NULL if it has only a letter */
	char letter;
	enum flag_kind kind;
	size_t offset; /* in struct options; of a FLAG_NAME, in struct flag_names */
	uint64_t min;
	uint64_t max;
	const char *lack; /* of a FLAG_REFUSED: the hardware that it needs */
};

extern const struct flag flags[];
extern const size_t flag_count;

#endif
