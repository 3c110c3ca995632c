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

/* Elsewhere msync() succeeds without storing anything. */
static bool
is_shared_file(uintptr_t start, uintptr_t end)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	bool holds = maps;
	char *line = NULL;
	size_t size = 0;

	while (holds && start < end && getline(&line, &size, maps) > 0) {
		char *rest = strchr(line, '-') + 1; /* "from-to rwxs offset device inode path" */
		const uintptr_t to = strtoumax(rest, &rest, 16);

		if (to > start) {
			holds = rest[4] == 's' && !is_memory_only(strpbrk(rest, "/["));
			start = to;
		}
	}
	free(line);
	if (maps)
		fclose(maps);
	return holds;
}

/* Populating fails where a later access would raise a signal, and spares the pipeline the faults.
 */
int
mapping_prepare(void *addr, size_t length, uint32_t access)
{
	const bool writes = access & UROCE_ACCESS_LOCAL_WRITE;

	if (length > UINTPTR_MAX - (uintptr_t)addr)
		return error_set(EINVAL, "%zu bytes at %p pass the end of the address space",
				 length, addr);
	if (!(access & UROCE_ACCESS_ON_DEMAND) &&
	    madvise(page_of(addr), into_page(addr) + length,
		    writes ? MADV_POPULATE_WRITE : MADV_POPULATE_READ))
		return error_set(
			EFAULT, "the %zu bytes at %p are not all mapped and %s", length, addr,
			writes ? "writable, as UROCE_ACCESS_LOCAL_WRITE needs" : "readable");
	if (access & UROCE_ACCESS_FLUSH_PERSISTENT &&
	    !is_shared_file((uintptr_t)addr, (uintptr_t)addr + length))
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
