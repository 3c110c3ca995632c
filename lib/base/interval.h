/* SPDX-License-Identifier: BSD-3-Clause */
/* Ranges of addresses that may overlap, in a treap. It allocates nothing and takes no lock. */
#ifndef UROCE_BASE_INTERVAL_H
#define UROCE_BASE_INTERVAL_H

#include <stdbool.h>
#include <stdint.h>

struct interval {
	uintptr_t start, end;
	/* The tree's. */
	uintptr_t highest_end; /* of this one and all below it */
	struct interval *below[2];
};

void interval_insert(struct interval **root, struct interval *interval);
/* It must be in the tree. */
void interval_remove(struct interval **root, struct interval *interval);

/* Returns true to end the walk. */
typedef bool interval_visit_fn(struct interval *interval, uintptr_t start, uintptr_t end);

/* Visits those that overlap a range, each with the overlap. Returns true if a visit did. */
bool interval_walk(struct interval *root, uintptr_t start, uintptr_t end, interval_visit_fn *visit);

#endif
