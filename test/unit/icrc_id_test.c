/* SPDX-License-Identifier: BSD-3-Clause */
/* What the ICRC still detects when the IPv4 ID is known only by its range. */
#include "unit.h"
#include "wire/frame.h"
#include "wire/headers.h"
#include "wire/icrc.h"

#include <stdalign.h>
#include <stdlib.h>

enum {
	SHORTEST = sizeof(struct ipv4_udp) + sizeof(struct bth) + ICRC_SIZE,
	/* The kernel checks the IP header, and the UDP checksum is masked. */
	FIRST_OPEN_BYTE = sizeof(struct rte_ipv4_hdr),
	ALL_IDS = UINT16_MAX + 1,
};

static alignas(16) uint8_t room[ICRC_LEAD + ICRC_LONGEST_PACKET];
static uint8_t *const packet = room + ICRC_LEAD;

static void
make_packet(uint32_t length, uint16_t id)
{
	const struct rte_ipv4_hdr ip = { .version_ihl = RTE_IPV4_VHL_DEF,
					 .total_length = rte_cpu_to_be_16(length),
					 .packet_id = rte_cpu_to_be_16(id),
					 .fragment_offset = RTE_BE16(RTE_IPV4_HDR_DF_FLAG) };

	memcpy(packet, &ip, sizeof(ip));
	icrc_store(packet + length - ICRC_SIZE, icrc_begin(packet, length - ICRC_SIZE));
}

static uint32_t
difference_of(uint32_t length)
{
	return icrc_load(packet + length - ICRC_SIZE) ^ icrc_begin(packet, length - ICRC_SIZE);
}

static bool
passes(uint32_t difference, uint16_t lowest_id, uint32_t ids)
{
	struct rte_ipv4_hdr ip;

	memcpy(&ip, packet, sizeof(ip));
	return icrc_find_ipv4_id(&ip, difference, lowest_id, ids);
}

/* Tries each wrong value of each byte that the ICRC covers. A CRC is linear, so bits add up. */
static unsigned int
count_passing_bytes(uint32_t length, uint16_t lowest_id, uint32_t ids)
{
	unsigned int passed = 0;

	for (uint32_t at = FIRST_OPEN_BYTE; at < length; at++) {
		uint32_t differences[UINT8_MAX + 1] = { 0 };

		for (unsigned int error = 1; error <= UINT8_MAX; error++) {
			const unsigned int bit = error & -error;

			if (error == bit) {
				packet[at] ^= bit;
				differences[bit] = difference_of(length);
				packet[at] ^= bit;
			} else {
				differences[error] = differences[bit] ^ differences[error ^ bit];
			}
			if (!(at < ICRC_IPV4_MASK_SIZE - ICRC_LEAD &&
			      icrc_ipv4_mask[ICRC_LEAD + at]))
				passed += passes(differences[error], lowest_id, ids);
		}
	}
	return passed;
}

/* The ID that an error mimics depends on its offset alone, so the longest packet has every case. */
static void
no_wrong_byte_passes_within_the_range_of_the_id(UNUSED void **state)
{
	static const struct {
		uint32_t length;
		uint16_t id;
	} cases[] = { { ICRC_LONGEST_PACKET, 0 },
		      { ICRC_LONGEST_PACKET, 0x771c },
		      { 1068, 0xffff },
		      { 204, 0x1000 },
		      { 124, 0x8fff },
		      { SHORTEST, 1 } };

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		const uint16_t lowest_id = cases[i].id & -ICRC_IDS_IN_RANGE;

		make_packet(cases[i].length, cases[i].id);
		assert_true(passes(0, lowest_id, ICRC_IDS_IN_RANGE));
		assert_int_equal(count_passing_bytes(cases[i].length, lowest_id, ICRC_IDS_IN_RANGE),
				 0);
	}
}

static void
some_wrong_bytes_pass_if_any_id_will_do(UNUSED void **state)
{
	make_packet(ICRC_LONGEST_PACKET, 0);
	assert_int_equal(count_passing_bytes(ICRC_LONGEST_PACKET, 0, ALL_IDS), 36);
}

/* The manual's figure. Random damage makes each difference as likely as any other. */
static void
one_random_error_in_half_a_million_passes(UNUSED void **state)
{
	unsigned short seed[3] = { 1, 2, 3 };
	unsigned int passed = 0;

	make_packet(1068, 0x2345);
	for (uint32_t i = 0; i < 1 << 24; i++)
		passed += passes(jrand48(seed), 0x2000, ICRC_IDS_IN_RANGE);
	print_message("%u of 2^24 passed\n", passed);
	assert_in_range(passed, 16, 48);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_wrong_byte_passes_within_the_range_of_the_id),
		cmocka_unit_test(some_wrong_bytes_pass_if_any_id_will_do),
		cmocka_unit_test(one_random_error_in_half_a_million_passes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
