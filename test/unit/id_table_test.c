/* SPDX-License-Identifier: BSD-3-Clause */
#include "base/id_table.h"
#include "unit.h"

#include <errno.h>

enum {
	MANY = 5000,
	ID_END = 1 << 24
};

static struct id_table table;
static char objects[MANY];
static int ids[MANY];

static int
set_up(UNUSED void **state)
{
	return id_table_init(&table);
}

static int
tear_down(UNUSED void **state)
{
	id_table_free(&table);
	return 0;
}

static void
add_many(void)
{
	for (int i = 0; i < MANY; i++) {
		ids[i] = id_table_add(&table, &objects[i]);
		assert_in_range(ids[i], 2, 0xfffffe);
	}
}

static void
objects_are_found_after_the_table_has_grown(UNUSED void **state)
{
	add_many();
	for (int i = 0; i < MANY; i++)
		assert_ptr_equal(id_table_find(&table, ids[i]), &objects[i]);
}

static void
no_other_id_finds_anything(UNUSED void **state)
{
	int found = 0;

	add_many();
	for (uint32_t id = 0; id < ID_END; id++)
		found += id_table_find(&table, id) != NULL;
	assert_int_equal(found, MANY);
	assert_null(id_table_find(&table, ids[0] + ID_END));
}

static void
removal_forgets_that_id_alone(UNUSED void **state)
{
	add_many();
	for (int i = 0; i < MANY; i += 2)
		id_table_remove(&table, ids[i]);
	for (int i = 0; i < MANY; i++)
		assert_ptr_equal(id_table_find(&table, ids[i]), i % 2 ? &objects[i] : NULL);
}

/* A bit is set in 2500 ids of 5000, give or take 35; counting up would leave the high ones 0. */
static void
every_bit_of_an_id_is_random(UNUSED void **state)
{
	add_many();
	for (int bit = 0; bit < 24; bit++) {
		int set = 0;

		for (int i = 0; i < MANY; i++)
			set += ids[i] >> bit & 1;
		assert_in_range(set, 2200, 2800);
	}
}

static void
full_table_refuses_until_an_id_is_removed(UNUSED void **state)
{
	int id = 0;

	for (int i = 0; i < ID_TABLE_MAX; i++) {
		id = id_table_add(&table, objects);
		assert_in_range(id, 2, 0xfffffe);
	}
	assert_int_equal(id_table_add(&table, objects), -ENOMEM);
	id_table_remove(&table, id);
	assert_in_range(id_table_add(&table, objects), 2, 0xfffffe);
}

int
main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(objects_are_found_after_the_table_has_grown),
		TEST(no_other_id_finds_anything),
		TEST(removal_forgets_that_id_alone),
		TEST(every_bit_of_an_id_is_random),
		TEST(full_table_refuses_until_an_id_is_removed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
