/* SPDX-License-Identifier: BSD-3-Clause */
/* READs and atomics, as the requester sees them. */
#include "fixture/peer.h"

/* Packet `index` of the answer to a READ of whole MTUs that began at PSN 100. */
static void
respond(struct peer *peer, uint8_t opcode, uint32_t index)
{
	PEER_SEND(peer, opcode, 100 + index, .syndrome = ACK_PLAIN, .data = pattern + index * 256,
		  .length = 256);
}

static void
respond_with_range(struct peer *peer, uint32_t first, uint32_t last)
{
	respond(peer, first == last ? OP_RESPONSE_ONLY : OP_RESPONSE_FIRST, first);
	for (uint32_t index = first + 1; index <= last; index++)
		respond(peer, index == last ? OP_RESPONSE_LAST : OP_RESPONSE_MIDDLE, index);
}

#define EXPECT_READ_OF(peer, first, last) \
	EXPECT_PACKET(peer, OP_READ, 100 + (first), .va = PEER_VA + (first)*256, \
		      .dma_length = ((last) - (first) + 1) * 256)

static void
read_takes_one_psn_per_response(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, RDMA_READ, .id = 1, .length = 513);
	POST(peer->node, SEND, .id = 2);
	EXPECT_PACKET(peer, OP_READ, 100, .va = PEER_VA, .dma_length = 513);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 103);

	respond(peer, OP_RESPONSE_FIRST, 0);
	respond(peer, OP_RESPONSE_MIDDLE, 1);
	EXPECT_NO_COMPLETION(peer->node);
	PEER_SEND(peer, OP_RESPONSE_LAST, 102, .syndrome = ACK_PLAIN, .data = pattern + 512,
		  .length = 1);
	EXPECT_DONE(peer->node, 1, RDMA_READ, .byte_len = 513);
	EXPECT_RECEIVED(peer->node, 513);
	EXPECT_NO_COMPLETION(peer->node);
}

static void
empty_read_takes_one_psn(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, RDMA_READ, .id = 1);
	POST(peer->node, SEND, .id = 2);
	EXPECT_PACKET(peer, OP_READ, 100, .va = PEER_VA);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 101);
	PEER_SEND(peer, OP_RESPONSE_ONLY, 100, .syndrome = ACK_PLAIN);
	EXPECT_DONE(peer->node, 1, RDMA_READ);
	EXPECT_RECEIVED(peer->node, 0);
}

static void
response_acknowledges_earlier_requests(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, RDMA_WRITE, .id = 1);
	POST(peer->node, RDMA_READ, .id = 2, .length = 8);
	EXPECT_PSNS(peer, 100, 101);
	PEER_SEND(peer, OP_RESPONSE_ONLY, 101, .syndrome = ACK_PLAIN, .length = 8);
	EXPECT_DONE(peer->node, 1, RDMA_WRITE);
	EXPECT_DONE(peer->node, 2, RDMA_READ, .byte_len = 8);
}

static void
long_read_is_split_into_requests_of_32_packets(void **state)
{
	struct setup setup = default_setup;
	struct peer *peer;

	setup.qp.max_rd_atomic = 2;
	peer = peer_connect(state, &setup);
	POST(peer->node, RDMA_READ, .id = 1, .length = 65 * 256);
	EXPECT_READ_OF(peer, 0, 31);
	EXPECT_READ_OF(peer, 32, 63);
	EXPECT_SILENCE(peer);

	respond_with_range(peer, 0, 31);
	EXPECT_READ_OF(peer, 64, 64);
	respond_with_range(peer, 32, 63);
	EXPECT_NO_COMPLETION(peer->node);
	respond_with_range(peer, 64, 64);
	EXPECT_DONE(peer->node, 1, RDMA_READ, .byte_len = 65 * 256);
	EXPECT_RECEIVED(peer->node, 65 * 256);
}

/* A responder serves a repeated READ only from within one that it has seen. */
static void
retry_of_a_split_read_keeps_its_boundaries(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, RDMA_READ, .id = 1, .length = 40 * 256);
	EXPECT_READ_OF(peer, 0, 31);
	EXPECT_READ_OF(peer, 32, 39);
	respond(peer, OP_RESPONSE_FIRST, 0);
	EXPECT_PAUSE(peer, TIMEOUT_NS);
	EXPECT_READ_OF(peer, 1, 31);
	EXPECT_READ_OF(peer, 32, 39);

	respond_with_range(peer, 1, 31);
	respond_with_range(peer, 32, 39);
	EXPECT_DONE(peer->node, 1, RDMA_READ, .byte_len = 40 * 256);
	EXPECT_RECEIVED(peer->node, 40 * 256);
}

static void
read_that_loses_responses_twice_asks_only_for_the_rest(void **state)
{
	static const uint8_t restarts[][2] = {
		{ OP_RESPONSE_FIRST, OP_RESPONSE_ONLY },
		{ OP_RESPONSE_MIDDLE, OP_RESPONSE_LAST }, /* as Soft-RoCE goes on */
	};

	for (size_t i = 0; i < RTE_DIM(restarts); i++) {
		struct peer *peer = peer_connect(state, NULL);

		POST(peer->node, RDMA_READ, .id = 1, .length = 1024);
		EXPECT_READ_OF(peer, 0, 3);
		respond(peer, OP_RESPONSE_FIRST, 0);
		respond(peer, OP_RESPONSE_MIDDLE, 2);
		respond(peer, OP_RESPONSE_LAST, 3);
		EXPECT_READ_OF(peer, 1, 3);
		EXPECT_SILENCE(peer);
		EXPECT_COUNTER(peer->node, "implied_naks", 1);
		EXPECT_COUNTER(peer->node, "drop_early_response", 2);

		respond(peer, restarts[i][0], 1);
		respond(peer, OP_RESPONSE_MIDDLE, 2);
		EXPECT_PAUSE(peer, TIMEOUT_NS);
		EXPECT_READ_OF(peer, 3, 3);
		respond(peer, restarts[i][1], 3);
		EXPECT_DONE(peer->node, 1, RDMA_READ, .byte_len = 1024);
		EXPECT_RECEIVED(peer->node, 1024);
	}
}

static void
read_is_retried_when_a_later_write_is_acknowledged(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, RDMA_WRITE, .id = 1);
	POST(peer->node, RDMA_READ, .id = 2, .length = 8);
	POST(peer->node, RDMA_WRITE, .id = 3);
	EXPECT_PSNS(peer, 100, 102);

	PEER_ACK(peer, 102);
	EXPECT_DONE(peer->node, 1, RDMA_WRITE);
	EXPECT_NO_COMPLETION(peer->node);
	EXPECT_PACKET(peer, OP_READ, 101, .va = PEER_VA, .dma_length = 8);
	EXPECT_PACKET(peer, OP_WRITE_ONLY, 102, .va = PEER_VA);

	PEER_SEND(peer, OP_RESPONSE_ONLY, 101, .syndrome = ACK_PLAIN, .length = 8);
	PEER_ACK(peer, 102);
	EXPECT_DONE(peer->node, 2, RDMA_READ, .byte_len = 8);
	EXPECT_DONE(peer->node, 3, RDMA_WRITE);
	EXPECT_RECEIVED(peer->node, 8);
}

static void
no_ack_or_nak_can_stand_in_for_a_response(void **state)
{
	static const uint8_t syndromes[] = { ACK_PLAIN, NAK_SEQUENCE, NAK_RNR + 1 };

	for (size_t i = 0; i < 2 * RTE_DIM(syndromes); i++) {
		struct peer *peer = peer_connect(state, NULL);

		if (i % 2)
			POST(peer->node, ATOMIC_FETCH_AND_ADD, .id = 1);
		else
			POST(peer->node, RDMA_READ, .id = 1, .length = 8);
		POST(peer->node, SEND, .id = 2);
		EXPECT_PSNS(peer, 100, 101);
		PEER_NAK(peer, 101, syndromes[i / 2]);
		world_run(peer->world, 20 * US);
		EXPECT_NO_COMPLETION(peer->node);
		EXPECT_PSNS(peer, 100, 101);
	}
}

/* A responder acknowledges a duplicate with its newest PSN, which may be a READ's. */
static void
ack_with_a_reads_own_psn_does_not_complete_it(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, RDMA_READ, .id = 1, .length = 256);
	EXPECT_READ_OF(peer, 0, 0);
	PEER_ACK(peer, 100);
	EXPECT_NO_COMPLETION(peer->node);
	respond_with_range(peer, 0, 0);
	EXPECT_DONE(peer->node, 1, RDMA_READ, .byte_len = 256);
}

static void
fatal_nak_behind_an_unanswered_read_does_not_complete_it(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct uroce_wc wc[2];

	POST(peer->node, RDMA_READ, .id = 1, .length = 8);
	POST(peer->node, RDMA_WRITE, .id = 2, .length = 8);
	EXPECT_PSNS(peer, 100, 101);
	PEER_NAK(peer, 101, NAK_ACCESS);
	world_run(peer->world, SECOND);

	assert_int_equal(uroce_poll_cq(peer->node->cq, 2, wc), 2);
	assert_int_not_equal(wc[0].status, UROCE_WC_SUCCESS);
	assert_int_not_equal(wc[0].status, UROCE_WC_REM_ACCESS_ERR);
	assert_int_not_equal(wc[1].status, UROCE_WC_SUCCESS);
}

static void
repeated_response_is_not_stored_again(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, RDMA_READ, .id = 1, .length = 512);
	EXPECT_READ_OF(peer, 0, 1);
	respond_with_range(peer, 0, 1);
	EXPECT_DONE(peer->node, 1, RDMA_READ, .byte_len = 512);

	memset(peer->node->in, BLANK, 512);
	respond_with_range(peer, 0, 1);
	EXPECT_COUNTER(peer->node, "drop_stale_response", 2);
	EXPECT_RECEIVED(peer->node, 0);
	EXPECT_NO_COMPLETION(peer->node);
}

static void
response_that_does_not_fit_fails_the_request_and_stores_nothing(void **state)
{
	static const struct {
		struct work work;
		struct packet response;
	} cases[] = {
		{ { .opcode = UROCE_WR_RDMA_READ, .length = 8 },
		  { .opcode = OP_RESPONSE_ONLY, .length = 9 } },
		{ { .opcode = UROCE_WR_RDMA_READ, .length = 8 },
		  { .opcode = OP_RESPONSE_ONLY, .length = 7 } },
		{ { .opcode = UROCE_WR_RDMA_READ, .length = 512 },
		  { .opcode = OP_RESPONSE_FIRST, .length = 128 } },
		{ { .opcode = UROCE_WR_RDMA_READ, .length = 512 },
		  { .opcode = OP_RESPONSE_ONLY, .length = 512 } },
		{ { .opcode = UROCE_WR_RDMA_READ, .length = 8 }, { .opcode = OP_ATOMIC_ACK } },
		{ { .opcode = UROCE_WR_ATOMIC_FETCH_AND_ADD },
		  { .opcode = OP_RESPONSE_ONLY, .length = 8 } },
		{ { .opcode = UROCE_WR_SEND, .length = 8 },
		  { .opcode = OP_RESPONSE_ONLY,
		    .data = (const uint8_t *)"intruder",
		    .length = 8 } },
		{ { .opcode = UROCE_WR_RDMA_WRITE, .length = 8 }, { .opcode = OP_ATOMIC_ACK } },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct peer *peer = peer_connect(state, NULL);
		struct packet response = cases[i].response;

		EXPECT_OK(try_post(peer->node, &cases[i].work));
		EXPECT_PSNS(peer, 100, 100);
		response.psn = 100;
		response.syndrome = ACK_PLAIN;
		peer_send(peer, &response);
		EXPECT_FAILED(peer->node, 0, UROCE_WC_BAD_RESP_ERR);
		EXPECT_COUNTER(peer->node, "drop_bad_response", 1);
		EXPECT_RECEIVED(peer->node, 0);
		assert_memory_equal(peer->node->out, pattern, 8);
	}
}

static void
fetch_into_a_read_only_region_fails(void **state)
{
	for (int is_atomic = 0; is_atomic <= 1; is_atomic++) {
		struct peer *peer = peer_connect(state, NULL);
		struct node *node = peer->node;
		const uint32_t lkey = uroce_mr_lkey(node_reg_mr(node, node->in, 8, 0));

		if (is_atomic)
			POST(node, ATOMIC_FETCH_AND_ADD, .id = 1, .lkey = lkey);
		else
			POST(node, RDMA_READ, .id = 1, .length = 8, .lkey = lkey);
		world_settle(peer->world);
		PEER_SEND(peer, is_atomic ? OP_ATOMIC_ACK : OP_RESPONSE_ONLY, 100,
			  .syndrome = ACK_PLAIN, .length = is_atomic ? 0 : 8);
		EXPECT_FAILED(node, 1, UROCE_WC_LOC_PROT_ERR);
		EXPECT_RECEIVED(node, 0);
	}
}

static void
response_for_a_deregistered_region_is_not_stored(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;
	struct uroce_mr *mr = node_reg_mr(node, node->in, 512, UROCE_ACCESS_LOCAL_WRITE);

	POST(node, RDMA_READ, .id = 1, .length = 512, .lkey = uroce_mr_lkey(mr));
	EXPECT_READ_OF(peer, 0, 1);
	respond(peer, OP_RESPONSE_FIRST, 0);
	EXPECT_RECEIVED(node, 256);
	EXPECT_OK(node_dereg_mr(node, mr));
	respond(peer, OP_RESPONSE_LAST, 1);
	EXPECT_FAILED(node, 1, UROCE_WC_LOC_PROT_ERR);
	EXPECT_RECEIVED(node, 256);
}

static void
atomics_carry_their_operands_and_store_the_old_value(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;

	POST(node, ATOMIC_CMP_AND_SWP, .id = 1, .compare_add = 0x0102030405060708, .swap = 9);
	POST(node, ATOMIC_FETCH_AND_ADD, .id = 2, .offset = 8, .compare_add = 5);
	EXPECT_PACKET(peer, OP_COMPARE_SWAP, 100, .va = PEER_VA, .compare = 0x0102030405060708,
		      .swap_add = 9);
	EXPECT_PACKET(peer, OP_FETCH_ADD, 101, .va = PEER_VA + 8, .swap_add = 5);

	PEER_SEND(peer, OP_ATOMIC_ACK, 100, .syndrome = ACK_PLAIN, .original = 0x1122334455667788);
	PEER_SEND(peer, OP_ATOMIC_ACK, 101, .syndrome = ACK_PLAIN, .original = 42);
	EXPECT_DONE(node, 1, COMP_SWAP, .byte_len = 8);
	EXPECT_DONE(node, 2, FETCH_ADD, .byte_len = 8);
	assert_int_equal(load64(node->in), 0x1122334455667788);
	assert_int_equal(load64(node->in + 8), 42);
}

static void
max_rd_atomic_limits_reads_and_atomics_together(void **state)
{
	struct setup setup = default_setup;
	struct peer *peer;

	setup.qp.max_rd_atomic = 2;
	peer = peer_connect(state, &setup);
	POST(peer->node, RDMA_READ, .id = 1, .length = 512);
	POST(peer->node, ATOMIC_FETCH_AND_ADD, .id = 2, .offset = 512);
	POST(peer->node, SEND, .id = 3);
	POST(peer->node, ATOMIC_FETCH_AND_ADD, .id = 4, .offset = 520);
	POST(peer->node, SEND, .id = 5);
	EXPECT_READ_OF(peer, 0, 1);
	EXPECT_PSNS(peer, 102, 103);

	respond(peer, OP_RESPONSE_FIRST, 0);
	EXPECT_PAUSE(peer, TIMEOUT_NS);
	EXPECT_PSNS(peer, 101, 103);
	respond(peer, OP_RESPONSE_LAST, 1);
	EXPECT_PSNS(peer, 104, 105);
}

static void
reads_and_their_pieces_keep_within_max_rd_atomic_rounded_down(void **state)
{
	static const uint8_t depths[][2] = { { 1, 1 }, { 3, 2 }, { 4, 4 }, { 7, 4 } };
	static const uint32_t lengths[] = { 8, AREA_SIZE };

	for (size_t i = 0; i < RTE_DIM(depths) * RTE_DIM(lengths); i++) {
		struct setup setup = default_setup;
		struct peer *peer;

		setup.qp.max_rd_atomic = depths[i / 2][0];
		peer = peer_connect(state, &setup);
		for (int posted = 0; posted < 8; posted++)
			POST(peer->node, RDMA_READ, .length = lengths[i % 2]);
		assert_int_equal(peer_backlog(peer), depths[i / 2][1]);
	}
}

static void
read_with_max_rd_atomic_of_zero_does_not_hang(void **state)
{
	struct setup setup = default_setup;
	struct peer *peer;
	struct uroce_wc wc;

	setup.qp.max_rd_atomic = 0;
	peer = peer_connect(state, &setup);
	if (TRY_POST(peer->node, RDMA_READ, .length = 8)) {
		EXPECT_WORDS(uroce_last_error(), "max_rd_atomic");
		return;
	}
	EXPECT_SILENCE(peer);
	assert_int_equal(uroce_poll_cq(peer->node->cq, 1, &wc), 1);
	assert_int_not_equal(wc.status, UROCE_WC_SUCCESS);
	EXPECT_WORDS(uroce_qp_failure(peer->node->qp), "max_rd_atomic");
}

static void
fenced_request_waits_for_reads_and_sends_what_they_fetched(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;

	POST(node, RDMA_READ, .id = 1, .length = 256);
	POST(node, ATOMIC_FETCH_AND_ADD, .id = 2, .offset = 256);
	POST(node, SEND, .id = 3, .local = node->in, .length = 256, .flags = UROCE_SEND_FENCE);
	POST(node, SEND, .id = 4, .flags = UROCE_SEND_FENCE);
	EXPECT_PSNS(peer, 100, 101);

	respond_with_range(peer, 0, 0);
	EXPECT_SILENCE(peer);
	PEER_SEND(peer, OP_ATOMIC_ACK, 101, .syndrome = ACK_PLAIN);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 102, .length = 256);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 103);
}

static void
fenced_long_read_does_not_wait_for_itself(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, RDMA_READ, .length = 40 * 256, .flags = UROCE_SEND_FENCE);
	EXPECT_READ_OF(peer, 0, 31);
	EXPECT_READ_OF(peer, 32, 39);
}

static void
refusal_behind_a_lost_response_fails_the_read_with_its_status(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, RDMA_READ, .id = 1, .length = 4 * 256);
	TAKE_PACKET(peer);
	PEER_NAK(peer, 102, NAK_ACCESS);
	EXPECT_FAILED(peer->node, 1, UROCE_WC_REM_ACCESS_ERR);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(read_takes_one_psn_per_response),
		SIM_TEST(empty_read_takes_one_psn),
		SIM_TEST(response_acknowledges_earlier_requests),
		SIM_TEST(long_read_is_split_into_requests_of_32_packets),
		SIM_TEST(retry_of_a_split_read_keeps_its_boundaries),
		SIM_TEST(read_that_loses_responses_twice_asks_only_for_the_rest),
		SIM_TEST(read_is_retried_when_a_later_write_is_acknowledged),
		SIM_TEST(no_ack_or_nak_can_stand_in_for_a_response),
		SIM_TEST(ack_with_a_reads_own_psn_does_not_complete_it),
		SIM_TEST(fatal_nak_behind_an_unanswered_read_does_not_complete_it),
		SIM_TEST(repeated_response_is_not_stored_again),
		SIM_TEST(response_that_does_not_fit_fails_the_request_and_stores_nothing),
		SIM_TEST(fetch_into_a_read_only_region_fails),
		SIM_TEST(response_for_a_deregistered_region_is_not_stored),
		SIM_TEST(atomics_carry_their_operands_and_store_the_old_value),
		SIM_TEST(max_rd_atomic_limits_reads_and_atomics_together),
		SIM_TEST(reads_and_their_pieces_keep_within_max_rd_atomic_rounded_down),
		SIM_TEST(read_with_max_rd_atomic_of_zero_does_not_hang),
		SIM_TEST(fenced_request_waits_for_reads_and_sends_what_they_fetched),
		SIM_TEST(fenced_long_read_does_not_wait_for_itself),
		SIM_TEST(refusal_behind_a_lost_response_fails_the_read_with_its_status),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
