/* SPDX-License-Identifier: BSD-3-Clause */
/* What the kernel knows of the memory behind a region. */
#ifndef UROCE_MEMORY_MAPPING_H
#define UROCE_MEMORY_MAPPING_H

#include <stddef.h>
#include <stdint.h>

/* Checks that the range is mapped as `access` needs, and faults its pages in. Records why not. */
int mapping_prepare(void *addr, size_t length, uint32_t access);

/* Waits until the range is on stable storage. Returns 0 or an errno. */
int mapping_sync(void *addr, size_t length);

#endif
