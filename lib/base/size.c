/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/error.h"

#include <stdlib.h>
#include <string.h>
#include <uroce/library.h>

static const char spaces[] = " \t\r\n";

/* Steps over one letter, in either case and whatever the locale. */
static int
skip(const char **text, char lower_case)
{
	const int found = (**text | 0x20) == lower_case;

	*text += found;
	return found;
}

/* Steps over `k`, `kB`, `KiB` and the like, or a lone `B`. Returns the unit's power of two. */
static unsigned int
skip_unit(const char **text)
{
	static const char prefixes[] = "kmgtpe";

	for (unsigned int i = 0; prefixes[i]; i++) {
		if (skip(text, prefixes[i])) {
			skip(text, 'i');
			skip(text, 'b');
			return 10 * (i + 1);
		}
	}
	skip(text, 'b');
	return 0;
}

int
uroce_parse_size(const char *text, uint64_t *bytes)
{
	const char *digits, *rest;
	unsigned long long number;
	unsigned int shift;
	size_t length;

	if (!text)
		return error_set(EINVAL, "a size is missing; give one such as 65536 or 64k");
	digits = text + strspn(text, spaces);
	length = strspn(digits, "0123456789");
	rest = digits + length + strspn(digits + length, spaces);
	shift = skip_unit(&rest);
	if (!length || rest[strspn(rest, spaces)])
		return error_set(EINVAL,
				 "'%.64s' is no size; give a whole decimal number, with a unit if "
				 "you like: 65536, 64k, 64KiB, 2M",
				 text);

	errno = 0;
	number = strtoull(digits, NULL, 10);
	if (errno || number > UINT64_MAX >> shift)
		return error_set(ERANGE, "'%.64s' is too large; a size must be under 16 EiB", text);
	*bytes = number << shift;
	return 0;
}
