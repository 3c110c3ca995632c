/* SPDX-License-Identifier: BSD-3-Clause */
#include "memory/mapping.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <uroce/memory.h>

static size_t
into_page(const void *addr)
{
	return (uintptr_t)addr % (size_t)getpagesize();
}

static void *
page_of(const void *addr)
{
	return (void *)((uintptr_t)addr - into_page(addr));
}

/* Shared memory that only looks like a file. */
static bool
is_memory_only(const char *path)
{
	static const char *const starts[] = { "/dev/zero (", "/anon_hugepage (", "/memfd:", "/SYSV",
					      "[" };

	for (size_t i = 0; path && i < sizeof(starts) / sizeof(*starts); i++)
		if (!strncmp(path, starts[i], strlen(starts[i])))
			return true;
	return !path;
}

/* A line's rest is " rwxs offset device inode path". Elsewhere msync() would store nothing. */
static bool
is_shared_file(const char *rest)
{
	return rest[4] == 's' && !is_memory_only(strpbrk(rest, "/["));
}

static bool
is_readable(const char *rest)
{
	return rest[1] == 'r';
}

static bool
is_writable(const char *rest)
{
	return rest[2] == 'w';
}

/* Whether the range is mapped without a gap, and each mapping passes the test. */
static bool
is_all(const void *addr, size_t length, bool (*passes)(const char *rest))
{
	const uintptr_t end = (uintptr_t)addr + length;
	FILE *maps = fopen("/proc/self/maps", "re");
	uintptr_t start = (uintptr_t)addr;
	char *line = NULL, *rest;
	size_t size = 0;

	while (maps && start < end && getline(&line, &size, maps) > 0) {
		const uintptr_t from = strtoumax(line, &rest, 16),
				to = strtoumax(rest + 1, &rest, 16);

		if (to > start && (from > start || !passes(rest)))
			break;
		start = to > start ? to : start;
	}
	free(line);
	if (maps)
		fclose(maps);
	return start >= end;
}

/*
 * Populating fails where a later access would raise a signal, and spares the pipeline the faults.
 * Linux before 5.14 and gVisor lack it, which shows on a page that is known to be good.
 */
static bool
is_usable(void *addr, size_t length, bool writes)
{
	static char own_byte;
	const int advice = writes ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;

	return !madvise(page_of(addr), into_page(addr) + length, advice) ||
	       (madvise(page_of(&own_byte), 1, advice) &&
		is_all(addr, length, writes ? is_writable : is_readable));
}

int
mapping_prepare(void *addr, size_t length, uint32_t access)
{
	const bool writes = access & UROCE_ACCESS_LOCAL_WRITE;

	if (length > UINTPTR_MAX - (uintptr_t)addr)
		return error_set(EINVAL, "%zu bytes at %p pass the end of the address space",
				 length, addr);
	if (!(access & UROCE_ACCESS_ON_DEMAND) && !is_usable(addr, length, writes))
		return error_set(
			EFAULT, "the %zu bytes at %p are not all mapped and %s", length, addr,
			writes ? "writable, as UROCE_ACCESS_LOCAL_WRITE needs" : "readable");
	if (access & UROCE_ACCESS_FLUSH_PERSISTENT && !is_all(addr, length, is_shared_file))
		return error_set(
			EINVAL,
			"UROCE_ACCESS_FLUSH_PERSISTENT needs a file mapped with MAP_SHARED");
	return 0;
}

int
mapping_sync(void *addr, size_t length)
{
	return msync(page_of(addr), into_page(addr) + length, MS_SYNC) ? errno : 0;
}
