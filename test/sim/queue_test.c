/* SPDX-License-Identifier: BSD-3-Clause */
/* What posting refuses, and what happens when work queues and CQs fill up. */
#include "fixture/peer.h"

static void
wrong_request_is_refused_with_its_reason(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;
	struct uroce_sge sges[5] = { { 0, 1U << 31, 0 }, { 0, 1U << 31, 0 } };
	struct uroce_send_wr wr = { .opcode = 99, .sg_list = sges };
	struct uroce_recv_wr recv = { .sg_list = sges, .num_sge = 5 };

	EXPECT_REFUSAL(uroce_post_send(node->qp, &wr, NULL), EINVAL, "opcode");
	wr.opcode = UROCE_WR_SEND;
	wr.num_sge = 5;
	EXPECT_REFUSAL(uroce_post_send(node->qp, &wr, NULL), EINVAL, "max_send_sge");
	wr.num_sge = -1;
	EXPECT_REFUSAL(uroce_post_send(node->qp, &wr, NULL), EINVAL, "num_sge");
	wr.num_sge = 2; /* their sum is 0 in 32 bits */
	EXPECT_REFUSAL(uroce_post_send(node->qp, &wr, NULL), EINVAL, "2 GiB");
	EXPECT_REFUSAL(TRY_POST(node, SEND, .length = (1U << 31) + 1), EINVAL, "2 GiB");
	EXPECT_REFUSAL(TRY_POST(node, SEND, .flags = 1 << 12), EINVAL, "flags");
	EXPECT_REFUSAL(TRY_POST(node, RDMA_READ, .flags = UROCE_SEND_INLINE), EINVAL, "inline");
	EXPECT_REFUSAL(TRY_POST(node, ATOMIC_FETCH_AND_ADD, .length = 4), EINVAL, "8");
	EXPECT_REFUSAL(TRY_POST(node, ATOMIC_CMP_AND_SWP, .length = 16), EINVAL, "8");
	EXPECT_REFUSAL(uroce_post_recv(node->qp, &recv, NULL), EINVAL, "max_recv_sge");
	recv.num_sge = -1;
	EXPECT_REFUSAL(uroce_post_recv(node->qp, &recv, NULL), EINVAL, "num_sge");

	EXPECT_NO_COMPLETION(node);
	POST(node, SEND);
	EXPECT_PSNS(peer, 100, 100);
}

static void
some_inline_data_is_granted_unasked(void **state)
{
	static const uint32_t granted[][2] = { { 1, 48 }, { 3, 48 }, { 4, 64 }, { 15, 240 } };

	for (size_t i = 0; i < RTE_DIM(granted); i++) {
		const uint32_t most = granted[i][1];
		struct setup setup = default_setup;
		struct uroce_qp_attr attr;
		struct peer *peer;

		setup.init.cap.max_send_sge = granted[i][0];
		setup.init.cap.max_inline_data = 0;
		peer = peer_connect(state, &setup);
		EXPECT_OK(uroce_query_qp(peer->node->qp, &attr, UROCE_QP_CAP));
		assert_int_equal(attr.cap.max_inline_data, most);
		EXPECT_REFUSAL(
			TRY_POST(peer->node, SEND, .length = most + 1, .flags = UROCE_SEND_INLINE),
			EINVAL, "max_inline_data");
		POST(peer->node, SEND, .length = most, .flags = UROCE_SEND_INLINE);
		POST(peer->node, SEND, .length = most, .flags = UROCE_SEND_INLINE);
		EXPECT_PACKET(peer, OP_SEND_ONLY, 100, .length = most);
		EXPECT_PACKET(peer, OP_SEND_ONLY, 101, .length = most);
	}
}

static void
inline_list_whose_sum_is_over_the_limit_is_refused(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct uroce_sge sges[] = { { va_of(pattern), 33, 0 }, { va_of(pattern + 33), 32, 0 } };
	const struct uroce_send_wr wr = { .opcode = UROCE_WR_SEND,
					  .send_flags = UROCE_SEND_INLINE,
					  .sg_list = sges,
					  .num_sge = 2 };

	EXPECT_REFUSAL(uroce_post_send(peer->node->qp, &wr, NULL), EINVAL, "max_inline_data");
	sges[1].length = UINT32_MAX - 31; /* the sum is 1 in 32 bits */
	assert_int_equal(uroce_post_send(peer->node->qp, &wr, NULL), -EINVAL);
	EXPECT_SILENCE(peer);

	sges[1].length = 31;
	EXPECT_OK(uroce_post_send(peer->node->qp, &wr, NULL));
	EXPECT_PACKET(peer, OP_SEND_ONLY, 100, .length = 64);
}

static void
list_is_queued_up_to_the_refused_request(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct uroce_send_wr sends[3] = { { .next = &sends[1] },
					  { .next = &sends[2], .opcode = 99 } };
	struct uroce_recv_wr recvs[3] = { { .next = &recvs[1], .wr_id = 1 },
					  { .next = &recvs[2], .num_sge = 99 } };
	const struct uroce_send_wr *bad_send = NULL;
	const struct uroce_recv_wr *bad_recv = NULL;

	assert_int_equal(uroce_post_send(peer->node->qp, sends, &bad_send), -EINVAL);
	assert_ptr_equal(bad_send, &sends[1]);
	EXPECT_PSNS(peer, 100, 100);

	assert_int_equal(uroce_post_recv(peer->node->qp, recvs, &bad_recv), -EINVAL);
	assert_ptr_equal(bad_recv, &recvs[1]);
	PEER_SEND(peer, OP_SEND_ONLY, 500);
	PEER_SEND(peer, OP_SEND_ONLY, 501);
	EXPECT_DONE(peer->node, 1, RECV);
	EXPECT_NAK(peer, 501, NAK_RNR + 12);
}

static void
full_queue_has_room_only_once_a_completion_is_polled(void **state)
{
	struct setup setup = default_setup;
	struct peer *peer;
	struct node *node;

	setup.init.cap.max_send_wr = setup.init.cap.max_recv_wr = 3;
	peer = peer_connect(state, &setup);
	node = peer->node;
	for (int id = 1; id <= 3; id++) {
		POST(node, SEND, .id = id);
		POST_RECV(node, .id = 10 + id);
	}
	EXPECT_PSNS(peer, 100, 102);
	PEER_ACK(peer, 100);
	PEER_SEND(peer, OP_SEND_ONLY, 500);
	world_settle(peer->world);
	EXPECT_REFUSAL(TRY_POST(node, SEND, .id = 4), ENOMEM, "full");

	EXPECT_DONE(node, 1, SEND);
	POST(node, SEND, .id = 4);
	EXPECT_REFUSAL(TRY_POST(node, SEND, .id = 5), ENOMEM, "full");
	EXPECT_REFUSAL(TRY_POST_RECV(node, .id = 14), ENOMEM, "full");
	EXPECT_DONE(node, 11, RECV);
	POST_RECV(node, .id = 14);
}

static void
queues_of_no_depth_take_nothing(void **state)
{
	struct setup setup = default_setup;
	struct peer *peer;

	setup.init.cap = (struct uroce_qp_cap){ 0 };
	peer = peer_connect(state, &setup);
	EXPECT_REFUSAL(uroce_post_send(peer->node->qp, &(struct uroce_send_wr){ 0 }, NULL), ENOMEM,
		       "full");
	EXPECT_REFUSAL(uroce_post_recv(peer->node->qp, &(struct uroce_recv_wr){ 0 }, NULL), ENOMEM,
		       "full");
	PEER_SEND(peer, OP_WRITE_ONLY, 500, .ack_req = true);
	EXPECT_ACK(peer, 500, 1);
}

static void
poll_takes_no_more_than_it_is_asked_for(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct uroce_cq *cq = peer->node->cq;
	struct uroce_wc wc[3] = { [2].wr_id = 99 };

	for (int id = 1; id <= 3; id++)
		POST(peer->node, SEND, .id = id);
	EXPECT_OK(qp_move(peer->node->qp, UROCE_QPS_ERR));
	world_settle(peer->world);
	EXPECT_REFUSAL(uroce_poll_cq(cq, -1, wc), EINVAL, "-1");
	assert_int_equal(uroce_poll_cq(cq, 0, NULL), 0);
	assert_int_equal(uroce_poll_cq(cq, 2, wc), 2);
	assert_true(wc[0].wr_id == 1 && wc[1].wr_id == 2 && wc[2].wr_id == 99);
	assert_int_equal(uroce_poll_cq(cq, 3, wc), 1);
}

static void
cq_overrun_fails_the_qp_and_keeps_the_earlier_completions(void **state)
{
	struct setup setup = default_setup;
	struct peer *peer;
	struct uroce_wc wc;

	setup.cqe = 3;
	peer = peer_connect(state, &setup);
	for (int id = 1; id <= 5; id++)
		POST(peer->node, SEND, .id = id);
	EXPECT_PSNS(peer, 100, 104);
	PEER_ACK(peer, 104);
	for (int id = 1; id <= 3; id++)
		EXPECT_DONE(peer->node, id, SEND);
	EXPECT_REFUSAL(uroce_poll_cq(peer->node->cq, 1, &wc), EOVERFLOW, "deeper");
	EXPECT_WORDS(uroce_qp_failure(peer->node->qp), "CQ");
}

static void
message_whose_completion_is_lost_is_not_acknowledged(void **state)
{
	struct setup setup = default_setup;
	struct peer *peer;

	setup.cqe = 1;
	peer = peer_connect(state, &setup);
	POST_RECV(peer->node, .id = 1);
	POST_RECV(peer->node, .id = 2);
	PEER_SEND(peer, OP_SEND_ONLY, 500, .ack_req = true);
	EXPECT_ACK(peer, 500, 1);
	PEER_SEND(peer, OP_SEND_ONLY, 501, .ack_req = true);
	while (peer_backlog(peer))
		assert_true(TAKE_PACKET(peer)->syndrome > NAK_SEQUENCE);
	assert_int_equal(state_of(peer->node->qp), UROCE_QPS_ERR);
}

static void
cq_as_deep_as_its_queues_survives_a_greedy_poster_and_a_flush(void **state)
{
	struct setup setup = default_setup;
	struct peer *peer;
	struct uroce_wc wc[8];

	setup.cqe = 6;
	setup.init.cap.max_send_wr = setup.init.cap.max_recv_wr = 3;
	peer = peer_connect(state, &setup);
	for (uint32_t i = 0; i < 10; i++) {
		TRY_POST(peer->node, SEND, .unsignaled = i % 2);
		TRY_POST_RECV(peer->node, .id = i);
		world_settle(peer->world);
		PEER_ACK(peer, 100 + i);
		PEER_SEND(peer, OP_SEND_ONLY, 500 + i);
		world_settle(peer->world);
		if (i == 1)
			EXPECT_OK(qp_move(peer->node->qp, UROCE_QPS_ERR));
	}
	assert_in_range(uroce_poll_cq(peer->node->cq, 8, wc), 5, 6);
	assert_int_equal(uroce_poll_cq(peer->node->cq, 8, wc), 0);
}

static void
sends_and_receives_complete_to_their_own_cqs(void **state)
{
	struct peer *peer = peer_open(state, NULL);
	struct node *node = peer->node;
	const struct uroce_cq_init_attr cq_attr = { .size = sizeof(cq_attr),
						    .cqe = 1,
						    .flags = UROCE_CQ_SINGLE_THREAD };
	struct uroce_qp_init_attr init = default_setup.init;
	struct uroce_wc wc;

	init.send_cq = node->cq;
	init.recv_cq = uroce_create_cq(node->device, &cq_attr);
	node->qp = uroce_create_qp(node->pd, &init);
	peer_join(peer, node->qp, NULL);
	POST(node, SEND, .id = 1);
	POST_RECV(node, .id = 2);
	EXPECT_PSNS(peer, 100, 100);
	PEER_SEND(peer, OP_SEND_ONLY, 500);
	PEER_ACK(peer, 100);
	EXPECT_DONE(node, 1, SEND);
	EXPECT_NO_COMPLETION(node);

	EXPECT_REFUSAL(uroce_destroy_cq(init.recv_cq), EBUSY, "QP");
	EXPECT_OK(uroce_destroy_qp(node->qp));
	assert_int_equal(uroce_poll_cq(init.recv_cq, 1, &wc), 1);
	assert_int_equal(wc.wr_id, 2);
	EXPECT_OK(uroce_destroy_cq(init.recv_cq));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(wrong_request_is_refused_with_its_reason),
		SIM_TEST(some_inline_data_is_granted_unasked),
		SIM_TEST(inline_list_whose_sum_is_over_the_limit_is_refused),
		SIM_TEST(list_is_queued_up_to_the_refused_request),
		SIM_TEST(full_queue_has_room_only_once_a_completion_is_polled),
		SIM_TEST(queues_of_no_depth_take_nothing),
		SIM_TEST(poll_takes_no_more_than_it_is_asked_for),
		SIM_TEST(cq_overrun_fails_the_qp_and_keeps_the_earlier_completions),
		SIM_TEST(message_whose_completion_is_lost_is_not_acknowledged),
		SIM_TEST(cq_as_deep_as_its_queues_survives_a_greedy_poster_and_a_flush),
		SIM_TEST(sends_and_receives_complete_to_their_own_cqs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
