/* SPDX-License-Identifier: BSD-3-Clause */
/* Both ends of a memif ring that is used in place, in each direction. */
#include "base/trap.h"
#include "ethdev/memif_ring.h"
#include "link/seal.h"
#include "unit.h"

#include <isa-l/crc.h>
#include <signal.h>
#include <sys/mman.h>
#include <uroce/guard.h>

enum {
	IP_OFFSET = 14,
	HEAD_LENGTH = 54,
};

static struct shared_ring shared;
static uint8_t buffers[RING_SLOTS * LINK_FRAME_ROOM];
static struct ring sender, receiver;
static struct rte_mbuf lent[LINK_BURST];

static int
open_ring(void **state)
{
	memset(&shared, 0, sizeof(shared));
	sender = receiver = ring_over(&shared, buffers, *state);
	return ring_receive(&receiver, lent, LINK_BURST); /* a client offers its slots */
}

static struct rte_mbuf
part(void *data, uint16_t length, struct rte_mbuf *next)
{
	return (struct rte_mbuf){ .buf_addr = data,
				  .data_len = length,
				  .pkt_len = length + (next ? next->pkt_len : 0),
				  .next = next };
}

static bool
send_number(uint32_t number)
{
	uint32_t words[16] = { number };
	struct rte_mbuf frame = part(words, sizeof(number) + number % 60, NULL), *frames = &frame;

	return ring_send(&sender, &frames, 1);
}

static void
expect_number(const struct rte_mbuf *frame, uint32_t number)
{
	assert_int_equal(frame->data_len, sizeof(number) + number % 60);
	assert_memory_equal(frame->buf_addr, &number, sizeof(number));
}

/* The sender fills the ring while the receiver still holds its burst. The indices wrap twice. */
static void
frames_arrive_in_order_and_stay_until_the_next_call(UNUSED void **state)
{
	uint32_t sent = 0, received = 0;

	for (uint32_t turn = 0; received < 2 * UINT16_MAX; turn++) {
		const uint16_t count = ring_receive(&receiver, lent, 1 + turn % LINK_BURST);

		assert_true(count || !turn);
		while (send_number(sent))
			sent++;
		assert_in_range(sent - received, RING_SLOTS - LINK_BURST, RING_SLOTS);
		for (uint16_t i = 0; i < count; i++)
			expect_number(&lent[i], received++);
	}
}

static void
length_past_the_slot_gives_an_empty_frame(UNUSED void **state)
{
	assert_true(send_number(1));
	shared.slots[0].length = LINK_FRAME_ROOM + 1;
	assert_int_equal(ring_receive(&receiver, lent, LINK_BURST), 1);
	assert_int_equal(lent->data_len, 0);
}

static uint32_t
icrc_by_isal(const uint8_t *frame, size_t length)
{
	uint8_t masked[LINK_FRAME_ROOM];
	const size_t skipped = IP_OFFSET - ICRC_LEAD;

	memcpy(masked, frame + skipped, length - skipped);
	for (size_t i = 0; i < sizeof(icrc_ipv4_mask); i++)
		masked[i] |= icrc_ipv4_mask[i];
	return crc32_gzip_refl(0, masked, length - skipped);
}

/* A chain that has waited for room may have been made one piece again. */
static void
unsealed_frame_gets_its_icrc_whatever_its_shape(UNUSED void **state)
{
	static const struct pages unguarded;
	struct attachment attachment = { .pages = &unguarded };
	uint8_t whole[LINK_FRAME_ROOM];

	for (size_t i = 0; i < sizeof(whole); i++)
		whole[i] = i * 7 + i / 256;
	whole[IP_OFFSET] = RTE_IPV4_VHL_DEF;
	for (uint16_t length = 1024; length <= 4096; length += 61) {
		const uint16_t pad = -length & 3, end = HEAD_LENGTH + length + pad;
		struct rte_mbuf tail = part(whole + end - pad, pad + ICRC_SIZE, NULL);
		struct rte_mbuf payload = part(whole + HEAD_LENGTH, length, &tail);
		struct rte_mbuf chain = part(whole, HEAD_LENGTH, &payload);
		struct rte_mbuf piece = part(whole, end + ICRC_SIZE, NULL);
		struct rte_mbuf *frames[] = { &chain, &piece };

		payload.shinfo = &attachment.shared;
		seal_leave_to_link(&chain, IP_OFFSET);
		seal_leave_to_link(&piece, IP_OFFSET);
		assert_int_equal(ring_send(&sender, frames, 2), 2);
		assert_int_equal(ring_receive(&receiver, lent, LINK_BURST), 2);
		for (const struct rte_mbuf *frame = lent; frame < lent + 2; frame++) {
			assert_int_equal(frame->data_len, end + ICRC_SIZE);
			assert_memory_equal(frame->buf_addr, whole, end);
			assert_int_equal(icrc_load((uint8_t *)frame->buf_addr + end),
					 icrc_by_isal(whole, end));
		}
	}
}

static void
frame_whose_payload_has_gone_is_all_zeros(UNUSED void **state)
{
	static const uint8_t zeros[LINK_FRAME_ROOM];
	uint8_t head[HEAD_LENGTH] = { [IP_OFFSET] = RTE_IPV4_VHL_DEF }, icrc[ICRC_SIZE];
	uint8_t *data = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct rte_mbuf tail = part(icrc, ICRC_SIZE, NULL), payload = part(data, 4096, &tail);
	struct rte_mbuf chain = part(head, HEAD_LENGTH, &payload);
	struct pages pages;
	struct attachment attachment = { .pages = &pages };

	uroce_guard_memory();
	uroce_fault_action(SIGSEGV, &(struct sigaction){ 0 }, NULL); /* in front of cmocka's */
	assert_int_equal(pages_init(&pages, data, 4096, true), 0);
	payload.shinfo = &attachment.shared;
	seal_leave_to_link(&chain, IP_OFFSET);
	for (int has_gone = 0; has_gone < 2; has_gone++) {
		assert_int_equal(ring_send(&sender, &(struct rte_mbuf *){ &chain }, 1), 1);
		assert_int_equal(ring_receive(&receiver, lent, LINK_BURST), 1);
		assert_int_equal(!memcmp(lent->buf_addr, zeros, lent->data_len), has_gone);
		munmap(data, 4096);
	}
	trap_leave();
}

static int
test_direction(const char *name, bool is_to_server)
{
#define TEST(name) \
	cmocka_unit_test_prestate_setup_teardown(name, open_ring, NULL, \
						 is_to_server ? &shared : NULL)
	const struct CMUnitTest tests[] = {
		TEST(frames_arrive_in_order_and_stay_until_the_next_call),
		TEST(length_past_the_slot_gives_an_empty_frame),
		TEST(unsealed_frame_gets_its_icrc_whatever_its_shape),
		TEST(frame_whose_payload_has_gone_is_all_zeros),
	};

	return cmocka_run_group_tests_name(name, tests, NULL, NULL);
}

int
main(void)
{
	return test_direction("to the server", true) + test_direction("to the client", false);
}
