/* SPDX-License-Identifier: BSD-3-Clause */
/* What a fuzz target consists of, and how it reads an input and writes a seed. */
#ifndef TEST_FUZZ_FUZZ_H
#define TEST_FUZZ_FUZZ_H

#include "fixture/check.h"

#include <stdbool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define GOALS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* What is still unread. */
struct input {
	const uint8_t *bytes;
	size_t length;
};

/* One parser, with what must hold for it. An input's first byte chooses the part. */
struct part {
	const char *name;
	void (*run)(struct input *input);
	void (*write_seeds)(void);
	/* What the seeds must reach between them, so that a target cannot go shallow unnoticed. */
	const char *const *goals;
};

/* Each target defines this list, which ends in NULL. */
extern const struct part *const target_parts[];

void reach(const char *goal);
/* Goals count only while this holds. */
bool is_seeding(void);

/* Past its end an input reads as zeros. */
void take_bytes(struct input *input, void *to, size_t length);
uint8_t take_byte(struct input *input);
/* These two allocate the exact size, so that ASan sees a read beyond it. */
void *take_block(struct input *input, size_t length);
/* Up to the next NUL. */
char *take_text(struct input *input);

void seed_put(const void *bytes, size_t length);
void seed_put_byte(uint8_t byte);
void seed_put_text(const char *text);
/* Stores what has been put as one seed, and runs it. */
void seed_end(void);

/* Not empty, and free of control characters. */
void check_sentence(const char *text);

#endif
