/* SPDX-License-Identifier: BSD-3-Clause */
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

void
take_bytes(struct input *input, void *to, size_t length)
{
	const size_t present = MIN(length, input->length);

	memset(mempcpy(to, input->bytes, present), 0, length - present);
	input->bytes += present;
	input->length -= present;
}

uint8_t
take_byte(struct input *input)
{
	uint8_t byte;

	take_bytes(input, &byte, sizeof(byte));
	return byte;
}

void *
take_block(struct input *input, size_t length)
{
	void *block = malloc(length);

	CHECK(block, "no memory for %zu bytes", length);
	take_bytes(input, block, length);
	return block;
}

char *
take_text(struct input *input)
{
	return take_block(input, strnlen((const char *)input->bytes, input->length) + 1);
}

void
check_sentence(const char *text)
{
	CHECK(*text, "a refusal gives no reason");
	for (const char *at = text; *at; at++)
		CHECK((unsigned char)*at >= ' ' && *at != 0x7f, "a control character in \"%s\"",
		      text);
}
