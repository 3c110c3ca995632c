/* SPDX-License-Identifier: BSD-3-Clause */
/* Structs that can grow between releases. */
#include "verbs/device.h"

enum {
	MAX_SIZE = 4096 /* anything larger was never set */
};

static int
read_size(const void *theirs, size_t first_size, const char *name)
{
	if (!theirs)
		return error_set(EINVAL, "the %s is NULL", name);

	const uint32_t size = *(const uint32_t *)theirs;

	if (size < first_size || size > MAX_SIZE)
		return error_set(EINVAL, "the size field is %u; set it to sizeof(%s)", size, name);
	return (int)size;
}

int
sized_read(void *ours, size_t our_size, const void *theirs, size_t first_size, const char *name)
{
	const int size = read_size(theirs, first_size, name);

	if (size < 0)
		return size;
	for (size_t i = our_size; i < (size_t)size; i++)
		if (((const uint8_t *)theirs)[i])
			return error_set(
				EOPNOTSUPP,
				"the %s sets a field that only a later uroce has; upgrade it",
				name);
	memset(ours, 0, our_size);
	memcpy(ours, theirs, RTE_MIN((size_t)size, our_size));
	return 0;
}

int
sized_write(void *theirs, const void *ours, size_t our_size, size_t first_size, const char *name)
{
	const int size = read_size(theirs, first_size, name);

	if (size < 0)
		return size;
	memset(theirs, 0, size);
	memcpy(theirs, ours, RTE_MIN((size_t)size, our_size));
	*(uint32_t *)theirs = size;
	return 0;
}
