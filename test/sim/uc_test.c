/* SPDX-License-Identifier: BSD-3-Clause */
/* UC against a scripted peer: nothing is acknowledged, and a fault costs one message. */
#include "fixture/keys.h"
#include "fixture/peer.h"

enum {
	MTU = 256
};

#define UC_SEND(peer, op, psn, ...) PEER_SEND(peer, VIA_UC | OP_##op, psn, __VA_ARGS__)
#define EXPECT_UC(peer, op, psn, ...) \
	assert_false(EXPECT_PACKET(peer, VIA_UC | OP_##op, psn, __VA_ARGS__)->ack_req)

static struct peer *
connect_uc(void **state, bool has_srq)
{
	const struct setup setup = setup_of(UROCE_QPT_UC, has_srq);

	return peer_connect(state, &setup);
}

/* The QP has said nothing, and the next message fills the oldest receive. */
static void
expect_unharmed(struct peer *peer, uint32_t psn, uint64_t id)
{
	EXPECT_NO_COMPLETION(peer->node);
	UC_SEND(peer, SEND_FIRST, psn, .length = MTU, .data = pattern + 7, .ack_req = true);
	UC_SEND(peer, SEND_LAST, psn + 1, .length = 9, .data = pattern + 7 + MTU, .ack_req = true);
	EXPECT_DONE(peer->node, id, RECV, .byte_len = MTU + 9);
	assert_memory_equal(peer->node->in, pattern + 7, MTU + 9);
	world_run(peer->world, 2 * SECOND);
	EXPECT_SILENCE(peer);
	EXPECT_NO_ASYNC(peer->node);
	assert_int_equal(state_of(peer->node->qp), UROCE_QPS_RTS);
	assert_null(uroce_qp_failure(peer->node->qp));
}

static void
requests_complete_unacknowledged_and_are_never_repeated(void **state)
{
	struct peer *peer = connect_uc(state, false);

	POST(peer->node, SEND, .id = 1, .length = 2 * MTU + 1, .flags = UROCE_SEND_SOLICITED);
	POST(peer->node, RDMA_WRITE_WITH_IMM, .id = 2, .length = MTU + 2, .imm = 5);
	EXPECT_UC(peer, SEND_FIRST, 100, .length = MTU);
	EXPECT_UC(peer, SEND_MIDDLE, 101, .length = MTU, .data = pattern + MTU);
	EXPECT_UC(peer, SEND_LAST, 102, .length = 1, .data = pattern + MTU + MTU,
		  .solicited = true);
	EXPECT_UC(peer, WRITE_FIRST, 103, .length = MTU, .va = PEER_VA, .dma_length = MTU + 2);
	EXPECT_UC(peer, WRITE_LAST_IMM, 104, .length = 2, .data = pattern + MTU, .imm = 5);
	EXPECT_DONE(peer->node, 1, SEND);
	EXPECT_DONE(peer->node, 2, RDMA_WRITE);
	world_run(peer->world, 10 * SECOND);
	EXPECT_SILENCE(peer);
}

static void
long_message_needs_no_window(void **state)
{
	struct peer *peer = connect_uc(state, false);

	POST(peer->node, RDMA_WRITE, .id = 1, .length = 500 * MTU);
	EXPECT_PSNS(peer, 100, 599);
	EXPECT_DONE(peer->node, 1, RDMA_WRITE);
}

static void
lost_packet_drops_its_send_and_keeps_the_receive(void **state)
{
	static const uint8_t parts[] = { OP_SEND_FIRST, OP_SEND_MIDDLE, OP_SEND_MIDDLE,
					 OP_SEND_LAST };

	for (uint32_t i = 0; i < 2 * RTE_DIM(parts); i++) {
		struct peer *peer = connect_uc(state, i % 2);
		const uint32_t lost = i / 2;

		POST_RECV(peer->node, .id = 1, .length = 4 * MTU);
		POST_RECV(peer->node, .id = 2, .length = 4 * MTU);
		for (uint32_t part = 0; part < RTE_DIM(parts); part++)
			if (part != lost)
				PEER_SEND(peer, VIA_UC | parts[part], 500 + part, .length = MTU);
		expect_unharmed(peer, 504, 1);
		expect_unharmed(peer, 506, 2);
		EXPECT_COUNTER(peer->node, "drop_out_of_sequence", RTE_DIM(parts) - 1 - lost);
	}
}

static void
write_stops_at_a_lost_packet_and_takes_no_receive(void **state)
{
	struct peer *peer = connect_uc(state, false);

	POST_RECV(peer->node, .id = 1, .length = 2 * MTU);
	UC_SEND(peer, WRITE_FIRST, 500, .length = MTU, .va = va_of(peer->node->in),
		.dma_length = 3 * MTU);
	UC_SEND(peer, WRITE_LAST_IMM, 502, .length = MTU);
	UC_SEND(peer, WRITE_MIDDLE, 501, .length = MTU);
	UC_SEND(peer, WRITE_LAST_IMM, 502, .length = MTU);
	EXPECT_RECEIVED(peer->node, MTU);
	expect_unharmed(peer, 503, 1);
}

static void
halves_of_two_messages_make_none(void **state)
{
	struct peer *peer = connect_uc(state, false);

	POST_RECV(peer->node, .id = 1, .length = 4 * MTU);
	UC_SEND(peer, SEND_FIRST, 500, .length = MTU);
	UC_SEND(peer, SEND_LAST, 503, .length = 4);
	UC_SEND(peer, SEND_FIRST, 504, .length = MTU);
	UC_SEND(peer, WRITE_LAST_IMM, 505, .length = 4);
	UC_SEND(peer, SEND_LAST, 505, .length = 4);
	expect_unharmed(peer, 506, 1);
}

static void
message_may_begin_at_any_psn(void **state)
{
	static const uint32_t psns[] = { 499, 0x800000 + 501, 3, 0xffffff };
	struct peer *peer = connect_uc(state, false);

	for (size_t i = 0; i < RTE_DIM(psns); i++) {
		POST_RECV(peer->node, .id = i, .length = 2 * MTU);
		expect_unharmed(peer, psns[i], i);
	}
}

static void
refused_write_is_dropped_in_silence(void **state)
{
	struct peer *peer = connect_uc(state, false);
	struct node *node = peer->node;
	const uint64_t va = va_of(node->in), end = va + AREA_SIZE;
	const uint32_t read_only =
		uroce_mr_rkey(node_reg_mr(node, node->in, MTU, UROCE_ACCESS_REMOTE_READ));

	POST_RECV(node, .id = 1, .length = 2 * MTU);
	UC_SEND(peer, WRITE_ONLY_IMM, 500, .length = 8, .va = va, .dma_length = 8,
		.rkey = node->rkey ^ 1);
	UC_SEND(peer, WRITE_ONLY, 501, .length = 8, .va = va, .dma_length = 8, .rkey = read_only);
	UC_SEND(peer, WRITE_FIRST, 502, .length = MTU, .va = end - MTU, .dma_length = MTU + 1);
	UC_SEND(peer, WRITE_LAST, 503, .length = 1);
	EXPECT_COUNTER(node, "drop_access_denied", 3);
	UC_SEND(peer, WRITE_ONLY, 504, .length = 8, .va = va, .dma_length = 4);
	UC_SEND(peer, SEND_FIRST, 505, .length = MTU - 4);
	UC_SEND(peer, SEND_ONLY, 506, .length = MTU + 4);
	EXPECT_COUNTER(node, "drop_invalid_request", 3);
	EXPECT_OK(uroce_modify_qp(node->qp, &(struct uroce_qp_attr){ 0 }, UROCE_QP_ACCESS_FLAGS));
	UC_SEND(peer, WRITE_ONLY, 507, .length = 8, .va = va, .dma_length = 8);
	EXPECT_COUNTER(node, "drop_invalid_request", 4);
	EXPECT_RECEIVED(node, 0);
	expect_unharmed(peer, 508, 1);
}

static void
message_without_a_receive_is_dropped_whole(void **state)
{
	for (int has_srq = 0; has_srq < 2; has_srq++) {
		struct peer *peer = connect_uc(state, has_srq);

		UC_SEND(peer, WRITE_ONLY_IMM, 500, .length = 8, .va = va_of(peer->node->in),
			.dma_length = 8);
		UC_SEND(peer, SEND_FIRST, 501, .length = MTU);
		EXPECT_COUNTER(peer->node, "drop_no_receive", 2);
		POST_RECV(peer->node, .id = 1, .length = 2 * MTU);
		UC_SEND(peer, SEND_LAST, 502, .length = 4);
		EXPECT_RECEIVED(peer->node, 0);
		expect_unharmed(peer, 503, 1);
	}
}

static void
message_too_long_for_its_receive_leaves_it_for_the_next(void **state)
{
	for (int has_srq = 0; has_srq < 2; has_srq++) {
		struct peer *peer = connect_uc(state, has_srq);

		POST_RECV(peer->node, .id = 1, .length = MTU + 9);
		UC_SEND(peer, SEND_FIRST, 500, .length = MTU);
		UC_SEND(peer, SEND_LAST, 501, .length = 10, .data = pattern + MTU);
		EXPECT_COUNTER(peer->node, "drop_bad_receive", 1);
		EXPECT_RECEIVED(peer->node, MTU);
		expect_unharmed(peer, 502, 1);
	}
}

static void
receive_with_a_wrong_key_fails_the_qp_without_a_nak(void **state)
{
	struct peer *peer = connect_uc(state, false);

	POST_RECV(peer->node, .id = 1, .length = 8, .lkey = peer->node->lkey ^ 1);
	POST_RECV(peer->node, .id = 2, .length = 8);
	UC_SEND(peer, SEND_ONLY, 500, .length = 8);
	EXPECT_FAILED(peer->node, 1, UROCE_WC_LOC_PROT_ERR);
	EXPECT_FLUSHED(peer->node, 2);
	assert_int_equal(state_of(peer->node->qp), UROCE_QPS_ERR);
	EXPECT_SILENCE(peer);
}

static void
opcodes_that_uc_lacks_are_dropped(void **state)
{
	struct peer *peer = connect_uc(state, false);
	uint64_t sent = 0;

	POST_RECV(peer->node, .id = 1, .length = 2 * MTU);
	for (uint8_t operation = OP_READ; operation < VIA_UC; operation++, sent++)
		PEER_SEND(peer, VIA_UC | operation, 500, .va = va_of(peer->node->in));
	EXPECT_COUNTER(peer->node, "drop_unknown_opcode", sent);
	PEER_SEND(peer, OP_SEND_ONLY, 500, .length = 4);
	PEER_SEND(peer, VIA_UD | OP_SEND_ONLY, 500, .length = 4);
	PEER_SEND(peer, VIA_XRC | OP_SEND_ONLY, 500, .length = 4);
	PEER_ACK(peer, 100);
	EXPECT_COUNTER(peer->node, "drop_wrong_transport", 4);
	expect_unharmed(peer, 500, 1);
}

static void
failed_request_stops_only_sending_until_rts(void **state)
{
	struct peer *peer = connect_uc(state, false);
	struct node *node = peer->node;

	POST_RECV(node, .id = 9, .length = 2 * MTU);
	UC_SEND(peer, SEND_FIRST, 500, .length = MTU);
	POST(node, SEND, .id = 1, .length = 4);
	POST(node, SEND, .id = 2, .length = 2 * MTU, .lkey = node->lkey ^ 1, .unsignaled = true);
	POST(node, SEND, .id = 3, .length = 4, .unsignaled = true);
	EXPECT_DONE(node, 1, SEND);
	EXPECT_FAILED(node, 2, UROCE_WC_LOC_PROT_ERR);
	EXPECT_FLUSHED(node, 3);
	EXPECT_PSNS(peer, 100, 100);
	assert_int_equal(state_of(node->qp), UROCE_QPS_SQE);
	EXPECT_WORDS(uroce_qp_failure(node->qp), "key");

	UC_SEND(peer, SEND_LAST, 501, .length = 4, .data = pattern + MTU);
	EXPECT_DONE(node, 9, RECV, .byte_len = MTU + 4);
	POST_RECV(node, .id = 10, .length = 2 * MTU);
	POST(node, SEND, .id = 4, .length = 4);
	EXPECT_OK(qp_move(node->qp, UROCE_QPS_RTS));
	EXPECT_FLUSHED(node, 4);
	POST(node, SEND, .id = 5, .length = 4);
	EXPECT_UC(peer, SEND_ONLY, 101, .length = 4);
	EXPECT_DONE(node, 5, SEND);
	expect_unharmed(peer, 502, 10);

	POST(node, SEND, .id = 6, .length = 4, .lkey = node->lkey ^ 1);
	EXPECT_FAILED(node, 6, UROCE_WC_LOC_PROT_ERR);
}

static struct peer *
connect_in_sqe(void **state, bool has_srq)
{
	struct peer *peer = connect_uc(state, has_srq);

	POST(peer->node, SEND, .id = 1, .length = 4, .lkey = peer->node->lkey ^ 1);
	EXPECT_FAILED(peer->node, 1, UROCE_WC_LOC_PROT_ERR);
	EXPECT_NO_ASYNC(peer->node);
	return peer;
}

static void
sqe_to_err_flushes_the_receives(void **state)
{
	for (int has_srq = 0; has_srq < 2; has_srq++) {
		struct peer *peer = connect_in_sqe(state, has_srq);

		POST_RECV(peer->node, .id = 2, .length = 2 * MTU);
		UC_SEND(peer, SEND_FIRST, 500, .length = MTU);
		EXPECT_NO_COMPLETION(peer->node);
		EXPECT_REFUSAL(qp_move(peer->node->qp, UROCE_QPS_SQD), EINVAL, "SQE");
		EXPECT_OK(qp_move(peer->node->qp, UROCE_QPS_ERR));
		EXPECT_FLUSHED(peer->node, 2);
		if (has_srq)
			EXPECT_ASYNC(peer->node, QP_LAST_WQE_REACHED, peer->node->qp);
		EXPECT_NO_ASYNC(peer->node);
	}
}

static void
second_failure_in_sqe_names_its_own_key(void **state)
{
	struct peer *peer = connect_in_sqe(state, false);
	const uint32_t wrong = peer->node->lkey ^ 2;
	char words[32];

	POST_RECV(peer->node, .id = 2, .length = 8, .lkey = wrong);
	UC_SEND(peer, SEND_ONLY, 500, .length = 8);
	EXPECT_FAILED(peer->node, 2, UROCE_WC_LOC_PROT_ERR);
	snprintf(words, sizeof(words), "key %#x", wrong);
	EXPECT_WORDS(uroce_qp_failure(peer->node->qp), "a receive");
	EXPECT_WORDS(uroce_qp_failure(peer->node->qp), words);
}

static void
dropped_write_in_sqe_leaves_the_reason_alone(void **state)
{
	struct peer *peer = connect_in_sqe(state, false);
	char *reason = strdupa(uroce_qp_failure(peer->node->qp));

	UC_SEND(peer, WRITE_ONLY, 500, .length = 8, .dma_length = 8);
	EXPECT_COUNTER(peer->node, "drop_access_denied", 1);
	assert_string_equal(uroce_qp_failure(peer->node->qp), reason);
}

/* The peer must not take what follows for the rest of the broken message. */
static void
request_that_fails_half_way_is_followed_by_a_fresh_one(void **state)
{
	struct peer *peer = connect_uc(state, false);
	struct node *node = peer->node;
	struct uroce_mr *mr = node_reg_mr(node, node->out, AREA_SIZE, 0);
	uint32_t psn = 100;

	world_settle(peer->world);
	sim_link_stall(node->link, true);
	POST(node, SEND, .id = 1, .length = AREA_SIZE, .lkey = uroce_mr_lkey(mr));
	world_settle(peer->world);
	EXPECT_OK(node_dereg_mr(node, mr));
	sim_link_stall(node->link, false);
	EXPECT_FAILED(node, 1, UROCE_WC_LOC_PROT_ERR);
	while (peer_backlog(peer))
		assert_int_equal(TAKE_PACKET(peer)->psn, psn++);
	assert_in_range(psn, 101, 100 + AREA_SIZE / MTU - 1);
	EXPECT_OK(qp_move(node->qp, UROCE_QPS_RTS));
	POST(node, SEND, .id = 2, .length = 4);
	EXPECT_UC(peer, SEND_ONLY, psn, .length = 4);
}

static void
stuck_link_loses_messages_in_bounded_time(void **state)
{
	struct peer *peer = connect_uc(state, false);
	struct node *node = peer->node;

	sim_link_stall(node->link, true);
	POST(node, SEND, .id = 1, .length = AREA_SIZE);
	POST(node, SEND, .id = 2, .length = 4);
	world_run(peer->world, 3 * SECOND);
	EXPECT_DONE(node, 1, SEND);
	EXPECT_DONE(node, 2, SEND);
	sim_link_stall(node->link, false);
	peer_forget(peer);
	POST(node, SEND, .id = 3, .length = 4);
	assert_int_equal(TAKE_PACKET(peer)->opcode, VIA_UC | OP_SEND_ONLY);
	EXPECT_DONE(node, 3, SEND);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(requests_complete_unacknowledged_and_are_never_repeated),
		SIM_TEST(long_message_needs_no_window),
		SIM_TEST(lost_packet_drops_its_send_and_keeps_the_receive),
		SIM_TEST(write_stops_at_a_lost_packet_and_takes_no_receive),
		SIM_TEST(halves_of_two_messages_make_none),
		SIM_TEST(message_may_begin_at_any_psn),
		SIM_TEST(refused_write_is_dropped_in_silence),
		SIM_TEST(message_without_a_receive_is_dropped_whole),
		SIM_TEST(message_too_long_for_its_receive_leaves_it_for_the_next),
		SIM_TEST(receive_with_a_wrong_key_fails_the_qp_without_a_nak),
		SIM_TEST(opcodes_that_uc_lacks_are_dropped),
		SIM_TEST(failed_request_stops_only_sending_until_rts),
		SIM_TEST(sqe_to_err_flushes_the_receives),
		SIM_TEST(second_failure_in_sqe_names_its_own_key),
		SIM_TEST(dropped_write_in_sqe_leaves_the_reason_alone),
		SIM_TEST(request_that_fails_half_way_is_followed_by_a_fresh_one),
		SIM_TEST(stuck_link_loses_messages_in_bounded_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
