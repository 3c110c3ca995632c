/* SPDX-License-Identifier: BSD-3-Clause */
/* Telling what this process has made from what it has inherited. */
#ifndef UROCE_BASE_FORK_H
#define UROCE_BASE_FORK_H

#include <rte_branch_prediction.h>

/* How many forks lie between the first process and this one. Changes only in a new child. */
extern unsigned int fork_depth;

/* Records the reason, and returns -EPERM. */
__attribute__((cold)) int fork_refuse(void);

/* For an object that was made at that depth. */
static inline int
fork_check(unsigned int depth)
{
	return likely(depth == fork_depth) ? 0 : fork_refuse();
}

#endif
