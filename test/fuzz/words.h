/* SPDX-License-Identifier: BSD-3-Clause */
/* An input as a command line, with a NUL after each word. */
#ifndef TEST_FUZZ_WORDS_H
#define TEST_FUZZ_WORDS_H

#include "fuzz.h"

enum {
	MOST_WORDS = 400
};

struct words {
	int count;
	char *argv[MOST_WORDS + 1];
	char *blocks[MOST_WORDS]; /* parsers reorder and change `argv` */
};

/*
 * Also makes getopt() start afresh. Standard output leads nowhere until words_free(), so that
 * --help stays out of the report.
 */
void words_take(struct words *words, struct input *input);
void words_free(struct words *words);

/* One seed from a line whose words have spaces between them. */
void seed_words(const char *line);

#endif
