/* SPDX-License-Identifier: BSD-3-Clause */
#include "words.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *report, *nowhere;

void
words_take(struct words *words, struct input *input)
{
	*words = (struct words){ .count = 1, .blocks = { strdup("program") } };
	while (input->length && words->count < MOST_WORDS)
		words->blocks[words->count++] = take_text(input);
	memcpy(words->argv, words->blocks, sizeof(words->blocks));
	optind = 0;
	if (!nowhere)
		nowhere = fopencookie(NULL, "w", (cookie_io_functions_t){ 0 });
	report = stdout;
	stdout = nowhere;
}

void
words_free(struct words *words)
{
	stdout = report;
	while (words->count)
		free(words->blocks[--words->count]);
}

void
seed_words(const char *line)
{
	for (; *line; line++)
		seed_put_byte(*line == ' ' ? '\0' : *line);
	seed_end();
}
