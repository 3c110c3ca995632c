/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/interval.h"

#include <rte_common.h>

/* NOLINTBEGIN(misc-no-recursion): a treap is about 2 ln(n) deep */

/* A hash of where the node lies serves as its random priority. */
static uint64_t
priority(const struct interval *interval)
{
	const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15), once = (uintptr_t)interval * odd;

	return (once ^ once >> 32) * odd;
}

static bool
comes_after(const struct interval *a, const struct interval *b)
{
	return a->start != b->start ? a->start > b->start : (uintptr_t)a > (uintptr_t)b;
}

static void
update(struct interval *node)
{
	node->highest_end = node->end;
	for (size_t side = 0; side < RTE_DIM(node->below); side++)
		if (node->below[side])
			node->highest_end =
				RTE_MAX(node->highest_end, node->below[side]->highest_end);
}

/* The child on that side takes its parent's place. */
static void
rotate(struct interval **place, bool side)
{
	struct interval *parent = *place, *child = parent->below[side];

	parent->below[side] = child->below[!side];
	child->below[!side] = parent;
	update(parent);
	*place = child;
}

void
interval_insert(struct interval **root, struct interval *interval)
{
	if (*root) {
		const bool side = comes_after(interval, *root);

		interval_insert(&(*root)->below[side], interval);
		if (priority((*root)->below[side]) > priority(*root))
			rotate(root, side);
	} else {
		interval->below[0] = interval->below[1] = NULL;
		*root = interval;
	}
	update(*root);
}

void
interval_remove(struct interval **root, struct interval *interval)
{
	if (*root == interval) {
		struct interval *left = interval->below[0], *right = interval->below[1];

		if (!left || !right) {
			*root = left ? left : right;
			return;
		}
		rotate(root, priority(right) > priority(left));
	}
	interval_remove(&(*root)->below[comes_after(interval, *root)], interval);
	update(*root);
}

bool
interval_walk(struct interval *root, uintptr_t start, uintptr_t end, interval_visit_fn *visit)
{
	for (struct interval *node = root; node && node->highest_end > start;
	     node = node->below[1]) {
		if (interval_walk(node->below[0], start, end, visit))
			return true;
		if (node->start >= end)
			return false;
		if (node->end > start &&
		    visit(node, RTE_MAX(start, node->start), RTE_MIN(end, node->end)))
			return true;
	}
	return false;
}

/* NOLINTEND(misc-no-recursion) */
