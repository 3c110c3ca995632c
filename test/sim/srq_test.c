/* SPDX-License-Identifier: BSD-3-Clause */
/* Shared receive queues, with two RC QPs and a scripted peer. */
#include "fixture/keys.h"
#include "fixture/peer.h"

enum {
	MTU = 256,
	SLOT = 4 * MTU, /* receive N lies N of these into `in` */
	DEPTH = 4,
};

struct rig {
	struct peer *peer;
	struct node *node;
	struct uroce_qp *second;
	uint32_t second_qpn;
};

static struct rig
open_rig(void **state)
{
	struct setup setup = setup_of(UROCE_QPT_RC, true);
	struct rig rig;

	setup.srq_depth = DEPTH;
	rig.peer = peer_connect(state, &setup);
	rig.node = rig.peer->node;
	setup.init.srq = rig.node->srq;
	rig.second = node_create_qp(rig.node, &setup.init);
	rig.second_qpn = uroce_qp_num(rig.second);
	peer_join(rig.peer, rig.second, NULL);
	return rig;
}

static void
post_slots(struct node *node, uint32_t first, uint32_t last)
{
	for (uint32_t id = first; id <= last; id++)
		POST_RECV(node, .id = id, .offset = id * SLOT, .length = SLOT);
}

/* Short messages to the second QP, numbered from its first, meet these receives. */
static void
use_slots(const struct rig *rig, uint32_t message, uint32_t first, uint32_t last)
{
	for (uint32_t id = first; id <= last; id++, message++) {
		PEER_SEND(rig->peer, OP_SEND_ONLY, 500 + message, .dest_qp = rig->second_qpn,
			  .length = 8, .data = pattern + id);
		assert_int_equal(EXPECT_DONE(rig->node, id, RECV, .byte_len = 8).qp_num,
				 rig->second_qpn);
		assert_memory_equal(rig->node->in + (size_t)id * SLOT, pattern + id, 8);
	}
}

static int
modify(struct node *node, uint32_t max_wr, uint32_t limit, unsigned int mask)
{
	const struct uroce_srq_attr attr = { sizeof(attr), max_wr, 0, limit };

	return uroce_modify_srq(node->srq, &attr, mask);
}

static struct uroce_srq_attr
query(struct node *node)
{
	struct uroce_srq_attr attr = { .size = sizeof(attr) };

	EXPECT_OK(uroce_query_srq(node->srq, &attr));
	return attr;
}

static void
interleaved_messages_each_keep_their_receive(void **state)
{
	const struct rig rig = open_rig(state);
	const uint8_t *other = pattern + 5000;

	post_slots(rig.node, 0, 2);
	PEER_SEND(rig.peer, OP_SEND_FIRST, 500, .length = MTU);
	PEER_SEND(rig.peer, OP_SEND_FIRST, 500, .length = MTU, .data = other,
		  .dest_qp = rig.second_qpn);
	PEER_SEND(rig.peer, OP_SEND_MIDDLE, 501, .length = MTU, .data = pattern + MTU);
	PEER_SEND(rig.peer, OP_SEND_LAST, 501, .length = 3, .data = other + MTU,
		  .dest_qp = rig.second_qpn);
	assert_int_equal(EXPECT_DONE(rig.node, 1, RECV, .byte_len = MTU + 3).qp_num,
			 rig.second_qpn);
	/* Posts that go round the ring do not disturb the receive that is half full. */
	post_slots(rig.node, 3, 5);
	use_slots(&rig, 2, 2, 5);
	PEER_SEND(rig.peer, OP_SEND_LAST, 502, .length = 1, .data = pattern + MTU + MTU);
	assert_int_equal(EXPECT_DONE(rig.node, 0, RECV, .byte_len = 2 * MTU + 1).qp_num,
			 uroce_qp_num(rig.node->qp));
	assert_memory_equal(rig.node->in, pattern, 2 * MTU + 1);
	assert_memory_equal(rig.node->in + SLOT, other, MTU + 3);
}

static void
repeated_packets_take_no_second_receive(void **state)
{
	const struct rig rig = open_rig(state);

	post_slots(rig.node, 0, 1);
	for (int round = 0; round < 4; round++)
		PEER_SEND(rig.peer, round == 2 ? OP_SEND_LAST : OP_SEND_FIRST, 500 + (round == 2),
			  .length = MTU);
	EXPECT_DONE(rig.node, 0, RECV, .byte_len = 2 * MTU);
	use_slots(&rig, 0, 1, 1);
}

static void
empty_queue_draws_an_rnr_nak_and_acks_promise_no_credits(void **state)
{
	const struct rig rig = open_rig(state);

	post_slots(rig.node, 0, 0);
	use_slots(&rig, 0, 0, 0);
	PEER_SEND(rig.peer, OP_SEND_ONLY, 500, .length = 4);
	EXPECT_NAK(rig.peer, 500, NAK_RNR | default_setup.qp.min_rnr_timer);
	post_slots(rig.node, 1, 2);
	PEER_SEND(rig.peer, OP_SEND_ONLY, 500, .length = 4, .ack_req = true);
	EXPECT_ACK(rig.peer, 500, 1);
	EXPECT_DONE(rig.node, 1, RECV, .byte_len = 4);
}

static void
limit_is_reported_once_when_fewer_are_left(void **state)
{
	const struct rig rig = open_rig(state);

	post_slots(rig.node, 0, 3);
	EXPECT_OK(modify(rig.node, 0, 3, UROCE_SRQ_LIMIT));
	use_slots(&rig, 0, 0, 0);
	EXPECT_NO_ASYNC(rig.node);
	assert_int_equal(query(rig.node).srq_limit, 3);
	PEER_SEND(rig.peer, OP_SEND_FIRST, 500, .length = MTU);
	EXPECT_ASYNC(rig.node, SRQ_LIMIT_REACHED, rig.node->srq);
	assert_int_equal(query(rig.node).srq_limit, 0);
	use_slots(&rig, 1, 2, 2);
	EXPECT_NO_ASYNC(rig.node);

	EXPECT_OK(modify(rig.node, 0, 1, UROCE_SRQ_LIMIT));
	use_slots(&rig, 2, 3, 3);
	EXPECT_ASYNC(rig.node, SRQ_LIMIT_REACHED, rig.node->srq);
}

static void
resize_keeps_the_receives_in_order(void **state)
{
	const struct rig rig = open_rig(state);

	post_slots(rig.node, 0, 3);
	use_slots(&rig, 0, 0, 2);
	post_slots(rig.node, 4, 6);
	EXPECT_REFUSAL(TRY_POST_RECV(rig.node, .length = 1), ENOMEM, "full");
	EXPECT_REFUSAL(modify(rig.node, 3, 0, UROCE_SRQ_MAX_WR), EINVAL, "posted");
	EXPECT_OK(modify(rig.node, 9, 0, UROCE_SRQ_MAX_WR));
	post_slots(rig.node, 7, 11);
	EXPECT_REFUSAL(TRY_POST_RECV(rig.node, .length = 1), ENOMEM, "full");

	PEER_SEND(rig.peer, OP_SEND_FIRST, 500, .length = MTU);
	use_slots(&rig, 3, 4, 9);
	EXPECT_OK(modify(rig.node, 2, 0, UROCE_SRQ_MAX_WR));
	assert_int_equal(query(rig.node).max_wr, 2);
	EXPECT_REFUSAL(TRY_POST_RECV(rig.node, .length = 1), ENOMEM, "full");
	PEER_SEND(rig.peer, OP_SEND_LAST, 501, .length = 1);
	EXPECT_DONE(rig.node, 3, RECV, .byte_len = MTU + 1);
	use_slots(&rig, 9, 10, 11);
}

static void
refused_change_changes_nothing(void **state)
{
	const struct rig rig = open_rig(state);
	const unsigned int both = UROCE_SRQ_MAX_WR | UROCE_SRQ_LIMIT;

	EXPECT_OK(modify(rig.node, 0, 3, UROCE_SRQ_LIMIT));
	EXPECT_REFUSAL(modify(rig.node, 0, DEPTH + 1, UROCE_SRQ_LIMIT), EINVAL, "srq_limit");
	EXPECT_REFUSAL(modify(rig.node, 2, 0, UROCE_SRQ_MAX_WR), EINVAL, "srq_limit");
	EXPECT_REFUSAL(modify(rig.node, 8, 9, both), EINVAL, "srq_limit");
	EXPECT_REFUSAL(modify(rig.node, 0, 0, both), EINVAL, "max_wr");
	EXPECT_REFUSAL(modify(rig.node, 8, 1, both | 4), EINVAL, "mask");
	assert_int_equal(query(rig.node).max_wr, DEPTH);
	assert_int_equal(query(rig.node).srq_limit, 3);
	post_slots(rig.node, 0, 3);
	EXPECT_REFUSAL(TRY_POST_RECV(rig.node, .qp = rig.second), EINVAL, "SRQ");
	EXPECT_REFUSAL(node_destroy_srq(rig.node, rig.node->srq), EBUSY, "QPs");
}

static void
qp_in_error_reaches_its_last_receive_and_leaks_none(void **state)
{
	for (uint32_t has_begun = 0; has_begun < 2; has_begun++) {
		const struct rig rig = open_rig(state);

		post_slots(rig.node, 0, 3);
		if (has_begun)
			PEER_SEND(rig.peer, OP_SEND_FIRST, 500, .length = MTU);
		EXPECT_NO_ASYNC(rig.node);
		EXPECT_OK(qp_move(rig.node->qp, UROCE_QPS_ERR));
		if (has_begun)
			assert_int_equal(EXPECT_FLUSHED(rig.node, 0).qp_num,
					 uroce_qp_num(rig.node->qp));
		EXPECT_ASYNC(rig.node, QP_LAST_WQE_REACHED, rig.node->qp);
		EXPECT_OK(qp_move(rig.node->qp, UROCE_QPS_ERR));
		PEER_SEND(rig.peer, OP_SEND_ONLY, 500 + has_begun, .length = 4);
		EXPECT_NO_ASYNC(rig.node);
		use_slots(&rig, 0, has_begun, 3);
	}
}

static void
reset_or_destroyed_qp_gives_its_receive_back(void **state)
{
	for (int destroys = 0; destroys < 2; destroys++) {
		const struct rig rig = open_rig(state);

		post_slots(rig.node, 0, 1);
		PEER_SEND(rig.peer, OP_SEND_FIRST, 500, .length = MTU);
		EXPECT_NO_COMPLETION(rig.node);
		EXPECT_OK(destroys ? node_destroy_qp(rig.node, rig.node->qp)
				   : qp_move(rig.node->qp, UROCE_QPS_RESET));
		EXPECT_FLUSHED(rig.node, 0);
		use_slots(&rig, 0, 1, 1);
	}
}

static void
requester_that_gives_up_gives_its_receive_back(void **state)
{
	const struct rig rig = open_rig(state);

	post_slots(rig.node, 0, 1);
	PEER_SEND(rig.peer, OP_SEND_FIRST, 500, .length = MTU);
	POST(rig.node, SEND, .id = 9);
	world_run(rig.node->world, SECOND);
	EXPECT_FAILED(rig.node, 9, UROCE_WC_RETRY_EXC_ERR);
	EXPECT_FLUSHED(rig.node, 0);
	EXPECT_ASYNC(rig.node, QP_LAST_WQE_REACHED, rig.node->qp);
	use_slots(&rig, 0, 1, 1);
}

static void
bad_receive_fails_one_qp_and_is_used_up(void **state)
{
	for (int is_short = 0; is_short < 2; is_short++) {
		const struct rig rig = open_rig(state);

		POST_RECV(rig.node, .id = 0, .length = is_short ? 7 : 8,
			  .lkey = rig.node->lkey ^ !is_short);
		post_slots(rig.node, 1, 1);
		PEER_SEND(rig.peer, OP_SEND_ONLY, 500, .length = 8);
		EXPECT_NAK(rig.peer, 500, is_short ? NAK_INVALID_REQUEST : NAK_OPERATION);
		EXPECT_FAILED(rig.node, 0, is_short ? UROCE_WC_LOC_LEN_ERR : UROCE_WC_LOC_PROT_ERR);
		EXPECT_ASYNC(rig.node, QP_LAST_WQE_REACHED, rig.node->qp);
		EXPECT_RECEIVED(rig.node, 0);
		use_slots(&rig, 0, 1, 1);
	}
}

static void
refused_write_with_immediate_takes_no_receive(void **state)
{
	const struct rig rig = open_rig(state);

	post_slots(rig.node, 0, 0);
	PEER_SEND(rig.peer, OP_WRITE_ONLY_IMM, 500, .length = 8, .dma_length = 8);
	EXPECT_NAK(rig.peer, 500, NAK_ACCESS);
	use_slots(&rig, 0, 0, 0);
}

static void
receives_are_of_the_srqs_domain_and_rkeys_of_the_qps(void **state)
{
	const struct rig rig = open_rig(state);
	struct node *node = rig.node;
	struct uroce_pd *pd = OWN(uroce_alloc_pd(node->device));
	struct uroce_qp_init_attr init = default_setup.init;
	struct uroce_qp *qp;

	init.send_cq = init.recv_cq = node->cq;
	init.srq = node->srq;
	qp = OWN(uroce_create_qp(pd, &init));
	peer_join(rig.peer, qp, NULL);
	post_slots(node, 0, 0);
	PEER_SEND(rig.peer, OP_SEND_ONLY, 500, .length = 8, .dest_qp = uroce_qp_num(qp));
	EXPECT_DONE(node, 0, RECV, .byte_len = 8);
	PEER_SEND(rig.peer, OP_WRITE_ONLY, 501, .length = 16, .dma_length = 16,
		  .va = va_of(node->in), .dest_qp = uroce_qp_num(qp));
	EXPECT_NAK(rig.peer, 501, NAK_ACCESS);
	EXPECT_RECEIVED(node, 8);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		OWNING_TEST(interleaved_messages_each_keep_their_receive),
		OWNING_TEST(repeated_packets_take_no_second_receive),
		OWNING_TEST(empty_queue_draws_an_rnr_nak_and_acks_promise_no_credits),
		OWNING_TEST(limit_is_reported_once_when_fewer_are_left),
		OWNING_TEST(resize_keeps_the_receives_in_order),
		OWNING_TEST(refused_change_changes_nothing),
		OWNING_TEST(qp_in_error_reaches_its_last_receive_and_leaks_none),
		OWNING_TEST(reset_or_destroyed_qp_gives_its_receive_back),
		OWNING_TEST(requester_that_gives_up_gives_its_receive_back),
		OWNING_TEST(bad_receive_fails_one_qp_and_is_used_up),
		OWNING_TEST(refused_write_with_immediate_takes_no_receive),
		OWNING_TEST(receives_are_of_the_srqs_domain_and_rkeys_of_the_qps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
