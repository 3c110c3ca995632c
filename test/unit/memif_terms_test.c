/* SPDX-License-Identifier: BSD-3-Clause */
/* Which memif peers the rings are used in place with. */
#include "ethdev/memif_terms.h"
#include "unit.h"

enum {
	AT_LAST_RING = 38
};

static void
two_ends_know_each_other(void **state UNUSED)
{
	struct terms server = { .is_server = true, .pipelines = 3 }, client = { .pipelines = 1 };
	struct memif_message hello = { .wire.type = MEMIF_HELLO };
	struct memif_message init = { .wire.type = MEMIF_INIT };

	assert_true(terms_agree(&server, &hello) && terms_agree(&client, &hello));
	assert_true(terms_agree(&client, &init) && terms_agree(&server, &init));
	assert_true(server.is_in_place && client.is_in_place);
	assert_string_equal((char *)hello.wire.body, "uroce pipelines=3");
}

static void
server_that_only_names_its_pipelines_is_left_to_the_driver(void **state UNUSED)
{
	struct terms client = { .pipelines = 1 };
	struct memif_message hello = { .wire = { MEMIF_HELLO, "uroce pipelines=3" } };

	hello.wire.body[AT_LAST_RING] = UINT8_MAX;
	assert_true(terms_agree(&client, &hello));
	assert_false(client.is_in_place);
	assert_int_equal(hello.wire.body[AT_LAST_RING], 2);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(two_ends_know_each_other),
		cmocka_unit_test(server_that_only_names_its_pipelines_is_left_to_the_driver),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
