/* SPDX-License-Identifier: BSD-3-Clause */
/* Each ICRC kernel against CRC-32 done one bit at a time. */
#include "unit.h"
#include "wire/icrc.h"

#include <stdalign.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	MAX_LENGTH = 4352, /* past the longest packet */
	ALIGNMENTS = 64,
	MASK_STEP = 16,
};

static uint8_t noise[MAX_LENGTH];
static alignas(ALIGNMENTS) uint8_t room[ALIGNMENTS + MAX_LENGTH];
static uint32_t expected[MAX_LENGTH + 1]; /* by length */

static uint32_t
crc_add_byte(uint32_t crc, uint8_t byte)
{
	crc = ~crc ^ byte;
	for (int bit = 0; bit < 8; bit++)
		crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	return ~crc;
}

static void
expect_prefixes(uint32_t seed, const uint8_t *mask, size_t mask_size)
{
	expected[0] = seed;
	for (size_t i = 0; i < MAX_LENGTH; i++)
		expected[i + 1] =
			crc_add_byte(expected[i], noise[i] | (i < mask_size ? mask[i] : 0));
}

static const struct icrc_kernel *
kernel_or_skip(void **state)
{
	const struct icrc_kernel *kernel = *state;

	if (!kernel->is_supported()) {
		print_message("this CPU cannot run the %s kernel\n", kernel->name);
		skip();
	}
	return kernel;
}

static void
extend_is_right_at_every_length_and_alignment(void **state)
{
	const struct icrc_kernel *kernel = kernel_or_skip(state);

	for (uint32_t offset = 0; offset < ALIGNMENTS; offset++) {
		const uint32_t seed = offset * 0x9e3779b9;
		const uint8_t *data = memcpy(room + offset, noise, sizeof(noise));

		expect_prefixes(seed, NULL, 0);
		for (size_t length = 0; length <= MAX_LENGTH; length++)
			if (kernel->extend(seed, data, length, data) != expected[length])
				fail_msg("%s: %zu bytes at %u", kernel->name, length, offset);
	}
}

static void
begin_is_right_at_every_length_alignment_and_mask_size(void **state)
{
	const struct icrc_kernel *kernel = kernel_or_skip(state);
	const uint8_t *mask = noise + MAX_LENGTH - ICRC_MAX_MASK_SIZE;

	for (size_t size = MASK_STEP; size <= ICRC_MAX_MASK_SIZE; size += MASK_STEP) {
		expect_prefixes(0, mask, size);
		for (uint32_t offset = 0; offset < ALIGNMENTS; offset++) {
			uint8_t *data = memcpy(room + offset, noise, sizeof(noise));

			memset(data, 0, size); /* the head lies elsewhere */
			for (size_t length = size; length <= MAX_LENGTH; length++)
				if (kernel->begin(noise, mask, size, data + size, length - size) !=
				    expected[length])
					fail_msg("%s: %zu bytes at %u, %zu masked", kernel->name,
						 length, offset, size);
		}
	}
}

static void
copy_is_right_at_every_length_and_writes_nothing_else(void **state)
{
	const struct icrc_kernel *kernel = kernel_or_skip(state);
	static uint8_t copy[sizeof(room) + 2];

	for (uint32_t offset = 0; offset < ALIGNMENTS; offset += 7) {
		const uint8_t *data = memcpy(room + offset, noise, sizeof(noise));
		uint8_t *to = copy + ALIGNMENTS - offset;

		expect_prefixes(offset, NULL, 0);
		for (size_t length = 0; length < MAX_LENGTH; length++) {
			const uint8_t fence = ~noise[length];

			memset(to - 1, fence, length + 2);
			if (kernel->copy(offset, data, length, data, to, to) != expected[length] ||
			    memcmp(to, noise, length) != 0 || to[-1] != fence ||
			    to[length] != fence)
				fail_msg("%s: %zu bytes at %u", kernel->name, length, offset);
		}
	}
}

/* Two mappings of one page make the source change while it is being copied. */
static void
copy_gives_the_crc_of_the_copy_although_the_source_changes(void **state)
{
	enum {
		LENGTH = 2000,
		SHIFT = 96
	};
	const struct icrc_kernel *kernel = kernel_or_skip(state);
	const size_t page = sysconf(_SC_PAGESIZE);
	uint8_t *source =
		mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	uint8_t *alias = mremap(source, 0, page, MREMAP_MAYMOVE);
	uint32_t of_copy = 0;

	assert_ptr_not_equal(alias, MAP_FAILED);
	memcpy(source, noise, LENGTH + SHIFT);

	const uint32_t crc = kernel->copy(0, source + SHIFT, LENGTH, source, alias, alias);

	for (size_t i = 0; i < LENGTH; i++)
		of_copy = crc_add_byte(of_copy, alias[i]);
	assert_memory_not_equal(source + SHIFT, noise + SHIFT, LENGTH);
	assert_int_equal(crc, of_copy);
	munmap(alias, page);
	munmap(source, page);
}

/* A payload may start or end where the application's mapping does. */
static void
payload_is_read_only_within_its_bounds(void **state)
{
	const struct icrc_kernel *kernel = kernel_or_skip(state);
	const size_t page = sysconf(_SC_PAGESIZE), size = RTE_ALIGN_CEIL(MAX_LENGTH, page);
	uint8_t *fenced =
		mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(fenced, MAP_FAILED);
	assert_int_equal(mprotect(fenced + page, size, PROT_READ | PROT_WRITE), 0);
	expect_prefixes(0, NULL, 0);
	for (size_t length = 0; length <= MAX_LENGTH; length++) {
		uint8_t *first = fenced + page, *last = first + size - length;

		assert_int_equal(kernel->extend(0, memcpy(first, noise, length), length, fenced),
				 expected[length]);
		assert_int_equal(kernel->extend(0, memcpy(last, noise, length), length, fenced),
				 expected[length]);
		assert_int_equal(kernel->copy(0, last, length, fenced, room, fenced),
				 expected[length]);
	}
	munmap(fenced, size + 2 * page);
}

static void
reference_gives_the_standard_check_value(UNUSED void **state)
{
	uint32_t crc = 0;

	for (const char *digit = "123456789"; *digit; digit++)
		crc = crc_add_byte(crc, *digit);
	assert_int_equal(crc, 0xcbf43926);
}

static void
first_kernel_that_the_cpu_has_is_in_use(UNUSED void **state)
{
	const struct icrc_kernel *const *kernel = icrc_kernels;

	while (*kernel && !(*kernel)->is_supported())
		kernel++;
	assert_non_null(*kernel);
	assert_ptr_equal(icrc_kernel, *kernel);
}

static int
test_kernel(const struct icrc_kernel *kernel)
{
#define TEST(name) cmocka_unit_test_prestate(name, (void *)kernel)
	const struct CMUnitTest tests[] = {
		TEST(extend_is_right_at_every_length_and_alignment),
		TEST(begin_is_right_at_every_length_alignment_and_mask_size),
		TEST(copy_is_right_at_every_length_and_writes_nothing_else),
		TEST(copy_gives_the_crc_of_the_copy_although_the_source_changes),
		TEST(payload_is_read_only_within_its_bounds),
	};

	return cmocka_run_group_tests_name(kernel->name, tests, NULL, NULL);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reference_gives_the_standard_check_value),
		cmocka_unit_test(first_kernel_that_the_cpu_has_is_in_use),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);
	uint64_t seed = 1;

	for (size_t i = 0; i < MAX_LENGTH; i++) {
		seed = seed * 6364136223846793005U + 1;
		noise[i] = seed >> 56;
	}
	for (const struct icrc_kernel *const *kernel = icrc_kernels; *kernel; kernel++)
		failed += test_kernel(*kernel);
	return failed;
}
