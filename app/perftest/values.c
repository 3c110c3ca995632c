/* SPDX-License-Identifier: BSD-3-Clause */
#include "values.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define SEPARATORS ", \t\r\n"

static int
parse_word(const char *text, size_t length, uint64_t *value)
{
	size_t prefix = strncasecmp(text, "0x", 2) ? 0 : 2;
	size_t digits = strspn(text + prefix, prefix ? DIGITS "abcdefABCDEF" : DIGITS);

	if (!digits || prefix + digits != length)
		return -EINVAL;
	errno = 0;
	*value = strtoull(text, NULL, prefix ? 16 : 10);
	return -errno;
}

int
values_parse_count(const char *text, uint64_t *value)
{
	return parse_word(text, strlen(text), value);
}

bool
values_parse_decimal(const char *text, double *value)
{
	char *end;

	errno = 0;
	*value = strtod(text, &end);
	return !errno && end != text && !*end && !text[strspn(text, DIGITS ".")];
}

size_t
values_parse_list(const char *text, uint32_t max, uint32_t *values, size_t room)
{
	size_t count = 0;

	for (text += strspn(text, SEPARATORS); *text; text += strspn(text, SEPARATORS)) {
		size_t length = strcspn(text, SEPARATORS);
		uint64_t value = 0;

		if (count == room || parse_word(text, length, &value) || value > max)
			return 0;
		values[count++] = (uint32_t)value;
		text += length;
	}
	return count;
}
