/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/interval.h"
#include "unit.h"

#include <rte_common.h>
#include <stdlib.h>

enum {
	RANGES = 300,
	STEPS = 20000,
	SPACE = 4000,
	MANY = 100000,
};

static struct range {
	struct interval interval;
	bool is_in, was_visited;
} ranges[RANGES];
static uintptr_t asked_start, asked_end;

static bool
note_visit(struct interval *interval, uintptr_t start, uintptr_t end)
{
	struct range *range = container_of(interval, struct range, interval);

	assert_false(range->was_visited);
	assert_int_equal(start, RTE_MAX(asked_start, interval->start));
	assert_int_equal(end, RTE_MIN(asked_end, interval->end));
	range->was_visited = true;
	return false;
}

static void
walk_visits_exactly_those_that_overlap(UNUSED void **state)
{
	unsigned short seed[3] = { 1, 2, 3 };
	struct interval *root = NULL;

	for (int step = 0; step < STEPS; step++) {
		struct range *changed = &ranges[nrand48(seed) % RANGES];

		if (changed->is_in) {
			interval_remove(&root, &changed->interval);
		} else {
			changed->interval.start = nrand48(seed) % SPACE / 8 * 8;
			changed->interval.end =
				changed->interval.start + 1 + (nrand48(seed) % SPACE >> step % 12);
			interval_insert(&root, &changed->interval);
		}
		changed->is_in = !changed->is_in;
		asked_start = nrand48(seed) % SPACE;
		asked_end = asked_start + 1 + nrand48(seed) % 50;
		assert_false(interval_walk(root, asked_start, asked_end, note_visit));
		for (struct range *range = ranges; range < ranges + RANGES; range++) {
			assert_int_equal(range->was_visited,
					 range->is_in && range->interval.start < asked_end &&
						 range->interval.end > asked_start);
			range->was_visited = false;
		}
	}
}

static void
ranges_in_order_make_a_shallow_tree(UNUSED void **state)
{
	struct interval *all = calloc(MANY, sizeof(*all)), *root = NULL;

	for (uintptr_t i = 0; i < MANY; i++) {
		all[i] = (struct interval){ .start = i, .end = i + 1 };
		interval_insert(&root, &all[i]);
	}
	for (uintptr_t i = 0; i < MANY; i++) {
		int depth = 0;

		for (const struct interval *at = root; at->start != i;
		     at = at->below[i > at->start])
			depth++;
		assert_in_range(depth, 0, 80);
	}
	free(all);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(walk_visits_exactly_those_that_overlap),
		cmocka_unit_test(ranges_in_order_make_a_shallow_tree),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
