/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Words that lie across the border between two packets. The source is filled with a new value after
 * every frame, so a word whose bytes differ has been fetched or stored in parts.
 */
#include "fixture/work.h"

#include <string.h>

enum {
	WORD = sizeof(uint64_t),
	MTU = 256,
	ROOM = 110 * MTU,
};

static struct {
	uint8_t *source, *target;
	uint32_t offset, length;
	uint8_t value;
} moved;

static void
check_target(void)
{
	for (uint32_t at = moved.offset, end = at + moved.length, size; at < end; at += size) {
		for (size = WORD; at % size || at + size > end;)
			size /= 2;
		CHECK(!memcmp(moved.target + at, moved.target + at + 1, size - 1),
		      "the word of %u bytes at %u is torn, in %u bytes from %u", size, at,
		      moved.length, moved.offset);
	}
}

static bool
change_source(void *context __rte_unused, const struct link *from __rte_unused,
	      const uint8_t *frame __rte_unused, uint32_t length __rte_unused)
{
	moved.value = (moved.value + 1) % BLANK;
	memset(moved.source, moved.value, ROOM);
	return true;
}

static void
move(struct world *world, enum uroce_wr_opcode opcode, uint32_t offset, uint32_t length)
{
	struct node *near = &world->nodes[0], *far = &world->nodes[1];
	const uint64_t end_ns = world_now_ns(world) + 10 * SECOND;
	const bool reads = opcode == UROCE_WR_RDMA_READ;
	struct uroce_wc wc;

	moved.source = (reads ? far : near)->out;
	moved.target = (reads ? near : far)->in;
	moved.offset = offset;
	moved.length = length;
	memset(moved.source, moved.value, ROOM);
	memset(moved.target, BLANK, ROOM);
	if (opcode == UROCE_WR_SEND)
		POST_RECV(far, .offset = offset, .length = length);
	EXPECT_OK(try_post(near,
			   &(struct work){ .opcode = opcode, .offset = offset, .length = length }));
	while (!uroce_poll_cq(near->cq, 1, &wc)) {
		assert_true(world_now_ns(world) < end_ns);
		world_step(world, end_ns);
		check_target();
	}
	assert_int_equal(wc.status, UROCE_WC_SUCCESS);
	world_run(world, MS);
	check_target();
	for (uint32_t at = 0; at < ROOM; at++)
		assert_int_equal(moved.target[at] == BLANK, at - offset >= length);
	uroce_poll_cq(far->cq, 1, &wc);
}

static void
move_at_every_offset(void **state, enum uroce_wr_opcode opcode, struct setup setup, double loss)
{
	/* Around one packet, and around a piece of a READ. */
	static const uint32_t lengths[] = { MTU + 1,  MTU + 4,	    9 * MTU,  32 * MTU - 3,
					    32 * MTU, 32 * MTU + 2, 33 * MTU, 100 * MTU + 6 };

	setup.link.bits_per_s = 10000000000;
	for (enum sim_link_kind kind = 0; kind < SIM_LINK_KINDS; kind++) {
		setup.link.kind = kind;

		struct world *world = world_open_pair(state, &setup);

		sim_wire_set_faults(world->wire, &(struct sim_faults){ .loss = loss,
								       .duplication = loss,
								       .latency_ns = 1000 });
		sim_wire_set_tap(world->wire, change_source, NULL);
		for (uint32_t offset = 0; offset < WORD; offset++)
			for (size_t i = 0; i < RTE_DIM(lengths); i++)
				move(world, opcode, offset, lengths[i]);
	}
}

static void
move_reliably(void **state, enum uroce_wr_opcode opcode)
{
	struct setup narrow = default_setup;

	narrow.link.rx_slots = 48;
	move_at_every_offset(state, opcode, default_setup, 0);
	move_at_every_offset(state, opcode, default_setup, 0.03);
	move_at_every_offset(state, opcode, narrow, 0);
}

static void
write_keeps_words_whole(void **state)
{
	move_reliably(state, UROCE_WR_RDMA_WRITE);
	move_at_every_offset(state, UROCE_WR_RDMA_WRITE, setup_of(UROCE_QPT_UC, false), 0);
}

static void
send_keeps_words_whole(void **state)
{
	move_reliably(state, UROCE_WR_SEND);
	move_at_every_offset(state, UROCE_WR_SEND, setup_of(UROCE_QPT_UC, true), 0);
}

static void
read_keeps_words_whole(void **state)
{
	move_reliably(state, UROCE_WR_RDMA_READ);
}

/* The same PSNs, request numbers and addresses come again. */
static void
new_connection_sends_nothing_of_the_old_one(void **state)
{
	struct world *world = world_open_pair(state, NULL);
	struct node *near = &world->nodes[0], *far = &world->nodes[1];

	for (moved.value = 1; moved.value < 5; moved.value++) {
		move(world, moved.value < 3 ? UROCE_WR_RDMA_WRITE : UROCE_WR_RDMA_READ, 3, 4 * MTU);
		assert_memory_equal(moved.target + 3, moved.source + 3, (size_t)4 * MTU);
		EXPECT_OK(qp_move(near->qp, UROCE_QPS_RESET));
		EXPECT_OK(qp_move(far->qp, UROCE_QPS_RESET));
		node_pair(near, far, &default_setup.qp);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(write_keeps_words_whole),
		SIM_TEST(send_keeps_words_whole),
		SIM_TEST(read_keeps_words_whole),
		SIM_TEST(new_connection_sends_nothing_of_the_old_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
