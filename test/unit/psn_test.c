/* SPDX-License-Identifier: BSD-3-Clause */
#include "unit.h"
#include "wire/psn.h"

#include <rte_common.h>

enum {
	HALF = 1 << 23
};

static void
distance_is_the_same_from_every_start(UNUSED void **state)
{
	static const uint32_t starts[] = { 0, 1, HALF - 1, HALF, 0xfffffe, 0xffffff };
	static const int32_t steps[] = { -HALF, -HALF + 1, -4097, -1, 0, 1, 4097, HALF - 1 };

	for (size_t i = 0; i < RTE_DIM(starts); i++)
		for (size_t j = 0; j < RTE_DIM(steps); j++)
			assert_int_equal(psn_diff((starts[i] + steps[j]) % (1U << 24), starts[i]),
					 steps[j]);
}

static void
zero_comes_just_after_the_largest_psn(UNUSED void **state)
{
	assert_int_equal(psn_diff(0, 0xffffff), 1);
	assert_int_equal(psn_diff(0xffffff, 0), -1);
}

static void
half_way_round_counts_as_behind(UNUSED void **state)
{
	assert_int_equal(psn_diff(HALF, 0), -HALF);
	assert_int_equal(psn_diff(0, HALF), -HALF);
}

static void
bits_above_the_24th_change_nothing(UNUSED void **state)
{
	assert_int_equal(psn_diff(0x80000005, 0x01000002), 3);
	assert_int_equal(psn_diff(UINT32_MAX, 0x7f000000), -1);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(distance_is_the_same_from_every_start),
		cmocka_unit_test(zero_comes_just_after_the_largest_psn),
		cmocka_unit_test(half_way_round_counts_as_behind),
		cmocka_unit_test(bits_above_the_24th_change_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
