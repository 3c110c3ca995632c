/* SPDX-License-Identifier: BSD-3-Clause */
#include "memory/region.h"

#include "base/error.h"

#include <sys/mman.h>
#include <unistd.h>

const char *
key_verdict_text(enum key_verdict verdict)
{
	static const char *const texts[] = {
		[KEY_GRANTED] = "is good",
		[KEY_UNKNOWN] = "is not registered",
		[KEY_OTHER_DOMAIN] = "belongs to another protection domain",
		[KEY_LACKS_RIGHT] = "lacks the access right",
		[KEY_OUT_OF_RANGE] = "does not cover the range",
	};

	return texts[verdict];
}

/* Populating fails where a later access would raise a signal, and spares the pipeline the faults.
 */
int
region_prepare(void *addr, size_t length, uint32_t access)
{
	const bool writes = access & UROCE_ACCESS_LOCAL_WRITE;
	const size_t lead = (uintptr_t)addr % (size_t)getpagesize();

	if (length > UINTPTR_MAX - (uintptr_t)addr)
		return error_set(EINVAL, "%zu bytes at %p pass the end of the address space",
				 length, addr);
	if (!madvise((void *)((uintptr_t)addr - lead), lead + length,
		     writes ? MADV_POPULATE_WRITE : MADV_POPULATE_READ))
		return 0;
	return error_set(EFAULT, "the %zu bytes at %p are not all mapped and %s", length, addr,
			 writes ? "writable, as UROCE_ACCESS_LOCAL_WRITE needs" : "readable");
}
