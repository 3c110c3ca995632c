/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory for rings, and for objects whose fields are grouped by cache line. */
#ifndef UROCE_QUEUE_ALLOC_H
#define UROCE_QUEUE_ALLOC_H

#include <rte_common.h>
#include <stdlib.h>
#include <string.h>

/* Zeroed, which also faults it in ahead of the data path. Release it with free(). */
static inline void *
alloc_lines(size_t size)
{
	const size_t rounded = RTE_ALIGN_CEIL(size, RTE_CACHE_LINE_SIZE);
	void *memory = aligned_alloc(RTE_CACHE_LINE_SIZE, rounded);

	return memory ? memset(memory, 0, rounded) : NULL;
}

#endif
