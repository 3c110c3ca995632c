/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding the IPv4 ID that an ICRC was made with, since a UDP socket does not show it. */
#include "wire/headers.h"
#include "wire/icrc.h"

/* Bit-reflected, as the CRC's values are: the top bit stands for 1. */
#define POLYNOMIAL UINT32_C(0xedb88320)
#define ONE UINT32_C(0x80000000)

enum {
	WORD = sizeof(uint32_t)
};

/* x to the power of -32 times the index. */
static uint32_t steps_back[ICRC_LONGEST_PACKET / WORD];

RTE_INIT(icrc_prepare_steps)
{
	uint32_t power = ONE;

	for (size_t i = 0; i < RTE_DIM(steps_back); i++) {
		steps_back[i] = power;
		for (int bit = 0; bit < 32; bit++)
			power = power & ONE ? (power ^ POLYNOMIAL) << 1 | 1 : power << 1;
	}
}

static uint32_t
multiply(uint32_t a, uint32_t b)
{
	uint32_t product = 0;

	for (int bit = 31; bit >= 0; bit--) {
		product ^= b & -(a >> bit & 1);
		b = b >> 1 ^ (POLYNOMIAL & -(b & 1));
	}
	return product;
}

/* A CRC is linear: a change in one word reaches the end multiplied by x for each bit on the way. */
bool
icrc_find_ipv4_id(struct rte_ipv4_hdr *ip, uint32_t difference, uint16_t lowest_id, uint32_t ids)
{
	const size_t distance = rte_be_to_cpu_16(ip->total_length) - ICRC_SIZE -
				offsetof(struct rte_ipv4_hdr, packet_id);
	const rte_le32_t change =
		rte_cpu_to_le_32(multiply(difference, steps_back[distance / WORD]));
	rte_be16_t id_and_flags[2];

	memcpy(id_and_flags, &change, sizeof(change));

	const uint16_t place = rte_be_to_cpu_16(ip->packet_id ^ id_and_flags[0]) - lowest_id;

	if (distance % WORD || id_and_flags[1] & ~RTE_BE16(RTE_IPV4_HDR_DF_FLAG) || place >= ids)
		return false;
	ip->packet_id ^= id_and_flags[0];
	ip->fragment_offset ^= id_and_flags[1];
	return true;
}
