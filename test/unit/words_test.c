/* SPDX-License-Identifier: BSD-3-Clause */
/* That the words stay whole beside another thread is for test/dropin/test_memory.py to show. */
#include "base/words.h"
#include "unit.h"

#include <stdalign.h>

enum {
	ROOM = 4400,
	BLANK = 0xee,
};

static void
expect_exact(void (*copy)(uint8_t *to, const uint8_t *from, size_t length))
{
	static alignas(WORD_SIZE) uint8_t from[ROOM], to[ROOM], wanted[ROOM];

	for (size_t i = 0; i < ROOM; i++)
		from[i] = (i * 7 + i / 256) % BLANK;
	for (size_t length = 1; length < ROOM - 2 * WORD_SIZE;
	     length += length % 2048 == 80 ? 1950 : 1)
		for (size_t offsets = 0; offsets < (size_t)WORD_SIZE * WORD_SIZE; offsets++) {
			const size_t at = WORD_SIZE + offsets % WORD_SIZE;

			memset(to, BLANK, ROOM);
			memset(wanted, BLANK, ROOM);
			memcpy(wanted + at, from + offsets / WORD_SIZE, length);
			copy(to + at, from + offsets / WORD_SIZE, length);
			assert_true(!memcmp(to, wanted, ROOM));
		}
}

static void
fetch_copies_its_bytes_and_no_others(UNUSED void **state)
{
	expect_exact(words_fetch);
}

static void
store_copies_its_bytes_and_no_others(UNUSED void **state)
{
	expect_exact(words_store);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fetch_copies_its_bytes_and_no_others),
		cmocka_unit_test(store_copies_its_bytes_and_no_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
