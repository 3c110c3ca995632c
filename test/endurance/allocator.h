/* SPDX-License-Identifier: BSD-3-Clause */
/* Stands between uroce and the allocators, through the linker's --wrap, and refuses on request. */
#ifndef TEST_ENDURANCE_ALLOCATOR_H
#define TEST_ENDURANCE_ALLOCATOR_H

#include <stdbool.h>

enum allocator_watch {
	WATCH_NOTHING,
	/* The simulated wire needs malloc() for its frames. */
	WATCH_ALL_BUT_MALLOC,
	WATCH_ALL,
};

/* Of the allocations that are watched from now on, so many succeed before one fails. */
void allocator_refuse_after(unsigned int successes);
/* Applies to this thread. */
void allocator_watch(enum allocator_watch watch);
bool allocator_has_refused(void);
/* Blocks that have not been freed, watched or not. */
long allocator_blocks(void);

#endif
