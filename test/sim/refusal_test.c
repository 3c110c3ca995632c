/* SPDX-License-Identifier: BSD-3-Clause */
/* Requests that a responder must refuse, which ends the connection. */
#include "fixture/peer.h"

#define EXPECT_FATAL_NAK(peer, psn, syndrome, counter) \
	STEP(expect_fatal_nak(peer, psn, syndrome, counter))
#define EXPECT_INVALID(peer, psn) \
	EXPECT_FATAL_NAK(peer, psn, NAK_INVALID_REQUEST, "drop_invalid_request")
#define EXPECT_DENIED(peer, psn) EXPECT_FATAL_NAK(peer, psn, NAK_ACCESS, "drop_access_denied")

static const struct {
	struct packet request;
	unsigned int access;
} operations[] = {
	{ { .opcode = OP_WRITE_ONLY, .dma_length = 8, .length = 8 }, UROCE_ACCESS_REMOTE_WRITE },
	{ { .opcode = OP_READ, .dma_length = 8 }, UROCE_ACCESS_REMOTE_READ },
	{ { .opcode = OP_FETCH_ADD, .swap_add = 1 }, UROCE_ACCESS_REMOTE_ATOMIC },
	{ { .opcode = OP_COMPARE_SWAP, .compare = 0xeeeeeeeeeeeeeeee },
	  UROCE_ACCESS_REMOTE_ATOMIC },
};

static void
expect_fatal_nak(struct peer *peer, uint32_t psn, uint8_t syndrome, const char *counter)
{
	expect_packet(peer, PACKET(OP_ACK, psn, .syndrome = syndrome));
	expect_counter(peer->node, counter, 1);
	expect_counter(peer->node, "tx_fatal_naks", 1);
	CHECK_EQUAL(state_of(peer->node->qp), UROCE_QPS_ERR);
	CHECK(uroce_qp_failure(peer->node->qp), "the QP gives no reason");

	PEER_SEND(peer, OP_WRITE_ONLY, psn, .ack_req = true);
	expect_silence(peer);
}

static void
request_operation(struct peer *peer, size_t operation, uint64_t va, uint32_t rkey)
{
	struct packet request = operations[operation].request;

	request.psn = 500;
	request.va = va;
	request.rkey = rkey;
	peer_send(peer, &request);
}

static void
key_that_is_wrong_in_any_bit_is_denied(void **state)
{
	for (uint32_t bit = 0; bit < 32; bit++) {
		struct peer *peer = peer_connect(state, NULL);
		struct node *node = peer->node;

		request_operation(peer, bit % RTE_DIM(operations), va_of(node->in),
				  node->rkey ^ 1U << bit);
		EXPECT_DENIED(peer, 500);
		EXPECT_RECEIVED(node, 0);
		EXPECT_WORDS(uroce_qp_failure(node->qp), "key");
	}
}

static void
region_without_the_right_is_denied(void **state)
{
	for (size_t i = 0; i < RTE_DIM(operations); i++) {
		struct peer *peer = peer_connect(state, NULL);
		struct node *node = peer->node;
		struct uroce_mr *mr =
			node_reg_mr(node, node->in, 8, ACCESS_ALL ^ operations[i].access);

		request_operation(peer, i, va_of(node->in), uroce_mr_rkey(mr));
		EXPECT_DENIED(peer, 500);
		EXPECT_RECEIVED(node, 0);
	}
}

/* Adapters differ on which NAK this draws. */
static void
qp_without_the_right_refuses(void **state)
{
	for (size_t i = 0; i < RTE_DIM(operations); i++) {
		struct setup setup = default_setup;
		struct peer *peer;

		setup.qp.qp_access_flags ^= operations[i].access;
		peer = peer_connect(state, &setup);
		request_operation(peer, i, va_of(peer->node->in), peer->node->rkey);
		assert_in_range(TAKE_PACKET(peer)->syndrome, NAK_INVALID_REQUEST, NAK_ACCESS);
		assert_int_equal(state_of(peer->node->qp), UROCE_QPS_ERR);
		EXPECT_RECEIVED(peer->node, 0);
	}
}

static void
range_that_leaves_the_region_is_denied(void **state)
{
	for (size_t i = 0; i < 3 * RTE_DIM(operations); i++) {
		struct peer *peer = peer_connect(state, NULL);
		struct node *node = peer->node;
		struct uroce_mr *mr = node_reg_mr(node, node->in + 9, 14, ACCESS_ALL);
		const uint64_t vas[] = { va_of(node->in + 8), va_of(node->in + 16),
					 UINT64_MAX - 7 };

		request_operation(peer, i / 3, vas[i % 3], uroce_mr_rkey(mr));
		EXPECT_DENIED(peer, 500);
		EXPECT_RECEIVED(node, 0);
	}
}

static void
long_write_that_would_leave_the_region_is_denied_at_once(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	PEER_SEND(peer, OP_WRITE_FIRST, 500, .va = va_of(peer->node->in),
		  .dma_length = AREA_SIZE + 1, .length = 256);
	EXPECT_DENIED(peer, 500);
	EXPECT_RECEIVED(peer->node, 0);
}

static void
key_of_another_protection_domain_is_denied(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct uroce_pd *pd = uroce_alloc_pd(peer->node->device);
	struct uroce_mr *mr = uroce_reg_mr(pd, peer->node->in, 8, ACCESS_ALL);

	request_operation(peer, 0, va_of(peer->node->in), uroce_mr_rkey(mr));
	EXPECT_DENIED(peer, 500);
	EXPECT_RECEIVED(peer->node, 0);

	peer->node->qp = node_create_qp(peer->node, NULL);
	peer_join(peer, peer->node->qp, NULL);
	POST(peer->node, SEND, .id = 1, .local = peer->node->in, .length = 8,
	     .lkey = uroce_mr_lkey(mr));
	EXPECT_FAILED(peer->node, 1, UROCE_WC_LOC_PROT_ERR);
	EXPECT_OK(uroce_dereg_mr(mr));
	EXPECT_OK(uroce_dealloc_pd(pd));
}

static void
write_stops_where_its_region_is_deregistered(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;
	struct uroce_mr *mr = node_reg_mr(node, node->in, 512, ACCESS_ALL);

	PEER_SEND(peer, OP_WRITE_FIRST, 500, .va = va_of(node->in), .rkey = uroce_mr_rkey(mr),
		  .dma_length = 512, .length = 256, .ack_req = true);
	EXPECT_ACK(peer, 500, 0);
	EXPECT_OK(node_dereg_mr(node, mr));
	node_reg_mr(node, node->in, 512, ACCESS_ALL);

	PEER_SEND(peer, OP_WRITE_LAST, 501, .data = pattern + 256, .length = 256);
	EXPECT_DENIED(peer, 501);
	EXPECT_RECEIVED(node, 256);
}

static void
read_stops_where_its_region_is_deregistered(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;
	struct uroce_mr *mr = node_reg_mr(node, node->out, AREA_SIZE, UROCE_ACCESS_REMOTE_READ);
	uint32_t sent;

	PEER_SEND(peer, OP_READ, 500, .va = va_of(node->out), .rkey = uroce_mr_rkey(mr),
		  .dma_length = AREA_SIZE);
	assert_true(uroce_poll_pipeline(node->device, 0) > 0);
	EXPECT_OK(node_dereg_mr(node, mr));
	memset(node->out, 0, AREA_SIZE);

	sent = peer_backlog(peer) - 1;
	assert_true(sent < AREA_SIZE / 256);
	for (uint32_t i = 0; i < sent; i++)
		assert_memory_equal(TAKE_PACKET(peer)->data, pattern + i * 256, 256);
	EXPECT_NAK(peer, 500 + sent, NAK_ACCESS);
}

static void
packets_that_do_not_make_a_message_are_invalid(void **state)
{
	static const struct packet send = { .opcode = OP_SEND_FIRST, .length = 256 };
	static const struct packet write = { OP_WRITE_FIRST, .dma_length = 600, .length = 256 };
	static const struct {
		const struct packet *begun;
		struct packet wrong;
	} cases[] = {
		{ NULL, { OP_SEND_MIDDLE, .length = 256 } },
		{ NULL, { OP_SEND_LAST, .length = 8 } },
		{ NULL, { OP_WRITE_MIDDLE, .length = 256 } },
		{ NULL, { OP_WRITE_LAST, .length = 8 } },
		{ NULL, { OP_SEND_FIRST, .length = 252 } },
		{ NULL, { OP_SEND_ONLY, .length = 257 } },
		{ NULL, { OP_WRITE_ONLY, .dma_length = 8, .length = 9 } },
		{ NULL, { OP_WRITE_ONLY, .dma_length = 8, .length = 7 } },
		{ NULL, { OP_WRITE_ONLY, .dma_length = 0, .length = 8 } },
		{ NULL, { OP_WRITE_ONLY, .dma_length = 260, .length = 260 } },
		{ NULL, { OP_WRITE_FIRST, .dma_length = 8, .length = 256 } },
		{ NULL, { OP_WRITE_FIRST, .dma_length = 600, .length = 128 } },
		{ &send, { OP_SEND_FIRST, .length = 256 } },
		{ &send, { OP_SEND_ONLY, .length = 8 } },
		{ &send, { OP_SEND_MIDDLE, .length = 128 } },
		{ &send, { OP_SEND_LAST, .length = 257 } },
		{ &send, { OP_WRITE_LAST, .length = 8 } },
		{ &send, { OP_READ, .dma_length = 8 } },
		{ &send, { OP_FETCH_ADD, .swap_add = 1 } },
		{ &write, { OP_SEND_LAST, .length = 8 } },
		{ &write, { OP_WRITE_LAST, .length = 256 } },
		{ &write, { OP_WRITE_LAST, .length = 344 } },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct peer *peer = peer_connect(state, NULL);
		struct packet packet;
		uint32_t psn = 500;

		POST_RECV(peer->node, .length = 1024);
		if (cases[i].begun) {
			packet = *cases[i].begun;
			packet.psn = psn++;
			packet.va = va_of(peer->node->in);
			peer_send(peer, &packet);
			peer_forget(peer);
		}
		packet = cases[i].wrong;
		packet.psn = psn;
		packet.va = va_of(peer->node->in + 2048);
		peer_send(peer, &packet);
		EXPECT_INVALID(peer, psn);
		EXPECT_RECEIVED(peer->node, cases[i].begun ? 256 : 0);
	}
}

static void
write_that_outgrows_its_length_is_invalid(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	PEER_SEND(peer, OP_WRITE_FIRST, 500, .va = va_of(peer->node->in), .dma_length = 300,
		  .length = 256);
	PEER_SEND(peer, OP_WRITE_MIDDLE, 501, .data = pattern + 256, .length = 256);
	EXPECT_INVALID(peer, 501);
	EXPECT_RECEIVED(peer->node, 256);
}

static void
misaligned_atomic_is_invalid(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	PEER_SEND(peer, OP_FETCH_ADD, 500, .va = va_of(peer->node->in + 4), .swap_add = 1);
	EXPECT_INVALID(peer, 500);
	EXPECT_RECEIVED(peer->node, 0);
}

static void
more_reads_than_max_dest_rd_atomic_rounded_up_are_invalid(void **state)
{
	static const uint8_t served[] = { 0, 1, 2, 4, 4, 8, 8, 8, 8 };

	for (size_t limit = 0; limit < RTE_DIM(served); limit++) {
		struct setup setup = default_setup;
		const uint32_t end = 500 + served[limit] * 100;
		struct peer *peer;

		setup.qp.max_dest_rd_atomic = limit;
		peer = peer_connect(state, &setup);
		for (uint32_t psn = 500; psn <= end; psn += 100)
			PEER_SEND(peer, OP_READ, psn, .va = va_of(peer->node->out),
				  .dma_length = 100 * 256);
		for (uint32_t psn = 500; psn < end; psn++)
			assert_int_equal(TAKE_PACKET(peer)->psn, psn);
		EXPECT_INVALID(peer, end);
	}
}

static void
valid_read_is_answered_before_a_later_request_is_refused(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	PEER_SEND(peer, OP_READ, 500, .va = va_of(peer->node->out), .dma_length = 50 * 256);
	PEER_SEND(peer, OP_WRITE_ONLY, 550, .dma_length = 8, .length = 8);
	PEER_SEND(peer, OP_WRITE_ONLY, 550, .va = va_of(peer->node->in), .dma_length = 8,
		  .length = 8);
	for (uint32_t psn = 500; psn < 550; psn++)
		assert_int_equal(TAKE_PACKET(peer)->psn, psn);
	EXPECT_DENIED(peer, 550);
	EXPECT_RECEIVED(peer->node, 0);
}

static void
send_longer_than_its_receive_fails_at_both_ends(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;

	POST_RECV(node, .id = 1, .length = 300);
	POST_RECV(node, .id = 2, .length = 1000);
	PEER_SEND(peer, OP_SEND_FIRST, 500, .length = 256);
	PEER_SEND(peer, OP_SEND_LAST, 501, .data = pattern + 256, .length = 45);
	EXPECT_FATAL_NAK(peer, 501, NAK_INVALID_REQUEST, "drop_bad_receive");
	EXPECT_FAILED(node, 1, UROCE_WC_LOC_LEN_ERR);
	EXPECT_FLUSHED(node, 2);
	assert_int_equal(node->in[300], BLANK);
}

static void
receive_that_cannot_be_written_fails_at_both_ends(void **state)
{
	for (int fault = 0; fault < 3; fault++) {
		struct peer *peer = peer_connect(state, NULL);
		struct node *node = peer->node;
		struct uroce_mr *mr = node_reg_mr(node, node->in, fault == 1 ? 7 : 8,
						  fault ? UROCE_ACCESS_LOCAL_WRITE : 0);

		POST_RECV(node, .id = 1, .length = 8, .lkey = uroce_mr_lkey(mr));
		if (fault == 2)
			EXPECT_OK(node_dereg_mr(node, mr));
		PEER_SEND(peer, OP_SEND_ONLY, 500, .length = 8);
		EXPECT_FATAL_NAK(peer, 500, NAK_OPERATION, "drop_bad_receive");
		EXPECT_FAILED(node, 1, UROCE_WC_LOC_PROT_ERR);
		EXPECT_RECEIVED(node, 0);
	}
}

static void
refusal_flushes_the_qps_own_requests(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, SEND, .id = 1);
	EXPECT_PSNS(peer, 100, 100);
	PEER_SEND(peer, OP_READ, 500, .dma_length = 8);
	EXPECT_DENIED(peer, 500);
	EXPECT_FLUSHED(peer->node, 1);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(key_that_is_wrong_in_any_bit_is_denied),
		SIM_TEST(region_without_the_right_is_denied),
		SIM_TEST(qp_without_the_right_refuses),
		SIM_TEST(range_that_leaves_the_region_is_denied),
		SIM_TEST(long_write_that_would_leave_the_region_is_denied_at_once),
		SIM_TEST(key_of_another_protection_domain_is_denied),
		SIM_TEST(write_stops_where_its_region_is_deregistered),
		SIM_TEST(read_stops_where_its_region_is_deregistered),
		SIM_TEST(packets_that_do_not_make_a_message_are_invalid),
		SIM_TEST(write_that_outgrows_its_length_is_invalid),
		SIM_TEST(misaligned_atomic_is_invalid),
		SIM_TEST(more_reads_than_max_dest_rd_atomic_rounded_up_are_invalid),
		SIM_TEST(valid_read_is_answered_before_a_later_request_is_refused),
		SIM_TEST(send_longer_than_its_receive_fails_at_both_ends),
		SIM_TEST(receive_that_cannot_be_written_fails_at_both_ends),
		SIM_TEST(refusal_flushes_the_qps_own_requests),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
