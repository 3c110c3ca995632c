/* SPDX-License-Identifier: BSD-3-Clause */
/* The QP's state machine: its steps, their attributes, and what each state does with work. */
#include "fixture/peer.h"

#define EDIT(field, value, step) \
	{ \
		offsetof(struct uroce_qp_attr, field), sizeof(((struct uroce_qp_attr *)0)->field), \
			value, step, #field \
	}

static const enum uroce_qp_state states[] = { UROCE_QPS_RESET, UROCE_QPS_INIT, UROCE_QPS_RTR,
					      UROCE_QPS_RTS,   UROCE_QPS_SQD,  UROCE_QPS_ERR };
static const char *const names[] = { "RESET", "INIT", "RTR", "RTS", "SQD", NULL, "ERR" };
static const unsigned int masks[] = { 0, MASK_INIT, MASK_RTR, MASK_RTS };

static void
bring_to(struct peer *peer, enum uroce_qp_state to)
{
	struct uroce_qp_attr attr = default_setup.qp;

	EXPECT_OK(qp_move(peer->node->qp, UROCE_QPS_RESET));
	attr.qp_state = to;
	peer_join(peer, peer->node->qp, &attr);
}

static bool
is_legal(enum uroce_qp_state from, enum uroce_qp_state to)
{
	if (to == UROCE_QPS_RESET || to == UROCE_QPS_ERR)
		return true;
	if (from == UROCE_QPS_RTS || from == UROCE_QPS_SQD)
		return to == UROCE_QPS_RTS || to == UROCE_QPS_SQD;
	return to == from + 1 || (to == from && from == UROCE_QPS_INIT);
}

static void
only_legal_steps_are_taken(void **state)
{
	struct peer *peer = peer_open(state, NULL);
	struct uroce_qp_attr attr = peer_qp_attr(NULL);
	struct uroce_qp *qp = peer->node->qp;

	for (size_t i = 0; i < RTE_DIM(states) * RTE_DIM(states); i++) {
		const enum uroce_qp_state from = states[i / RTE_DIM(states)];
		const enum uroce_qp_state to = states[i % RTE_DIM(states)];
		const bool climbs = to == from + 1 && to <= UROCE_QPS_RTS;
		const unsigned int mask = climbs ? masks[to] : UROCE_QP_STATE;

		bring_to(peer, from);
		attr.qp_state = to;
		if (is_legal(from, to)) {
			EXPECT_OK(uroce_modify_qp(qp, &attr, mask));
		} else {
			EXPECT_REFUSAL(uroce_modify_qp(qp, &attr, mask), EINVAL, names[from]);
			EXPECT_WORDS(uroce_last_error(), names[to]);
		}
		assert_int_equal(state_of(qp), is_legal(from, to) ? to : from);
	}
	EXPECT_REFUSAL(qp_move(qp, 5), EINVAL, "qp_state");
	EXPECT_REFUSAL(qp_move(qp, -1), EINVAL, "qp_state");
}

static void
missing_or_misplaced_attribute_is_named(void **state)
{
	static const struct {
		unsigned int bit;
		const char *name;
	} bits[] = {
#define BIT(name) { UROCE_QP_##name, #name }
		BIT(ACCESS_FLAGS),  BIT(AV),	    BIT(PATH_MTU),
		BIT(TIMEOUT),	    BIT(RETRY_CNT), BIT(RNR_RETRY),
		BIT(RQ_PSN),	    BIT(SQ_PSN),    BIT(MAX_QP_RD_ATOMIC),
		BIT(MIN_RNR_TIMER), BIT(DEST_QPN),  BIT(MAX_DEST_RD_ATOMIC),
		BIT(CAP),
#undef BIT
	};
	static const unsigned int optional[] = { 0, 0, UROCE_QP_ACCESS_FLAGS,
						 UROCE_QP_ACCESS_FLAGS | UROCE_QP_MIN_RNR_TIMER };
	struct peer *peer = peer_open(state, NULL);
	struct uroce_qp_attr attr = peer_qp_attr(NULL);
	struct uroce_qp *qp = peer->node->qp;

	for (attr.qp_state = UROCE_QPS_INIT; attr.qp_state <= UROCE_QPS_RTS; attr.qp_state++) {
		const unsigned int needed = masks[attr.qp_state];

		for (size_t i = 0; i < RTE_DIM(bits); i++)
			if (!(bits[i].bit & optional[attr.qp_state]))
				EXPECT_REFUSAL(uroce_modify_qp(qp, &attr, needed ^ bits[i].bit),
					       EINVAL, bits[i].name);
		EXPECT_REFUSAL(uroce_modify_qp(qp, &attr, needed | 1U << 29), EINVAL, "0x20000000");
		EXPECT_OK(uroce_modify_qp(qp, &attr, needed | optional[attr.qp_state]));
	}
	EXPECT_REFUSAL(uroce_query_qp(qp, &attr, 1U << 29), EINVAL, "0x20000000");
}

static void
value_out_of_range_is_named_and_changes_nothing(void **state)
{
	static const struct {
		size_t offset, size;
		uint32_t value;
		enum uroce_qp_state step;
		const char *name;
	} edits[] = {
		EDIT(qp_access_flags, 1 << 12, UROCE_QPS_INIT),
		EDIT(pkey_index, 1, UROCE_QPS_INIT),
		EDIT(port_num, 2, UROCE_QPS_INIT),
		EDIT(path_mtu, 0, UROCE_QPS_RTR),
		EDIT(path_mtu, 1024, UROCE_QPS_RTR),
		EDIT(rq_psn, 1 << 24, UROCE_QPS_RTR),
		EDIT(dest_qp_num, 1 << 24, UROCE_QPS_RTR),
		EDIT(max_dest_rd_atomic, 255, UROCE_QPS_RTR),
		EDIT(min_rnr_timer, 32, UROCE_QPS_RTR),
		EDIT(ah_attr.sgid_index, 1, UROCE_QPS_RTR),
		EDIT(ah_attr.sl, 16, UROCE_QPS_RTR),
		EDIT(ah_attr.flow_label, 1 << 20, UROCE_QPS_RTR),
		EDIT(sq_psn, 1 << 24, UROCE_QPS_RTS),
		EDIT(timeout, 32, UROCE_QPS_RTS),
		EDIT(retry_cnt, 8, UROCE_QPS_RTS),
		EDIT(rnr_retry, 8, UROCE_QPS_RTS),
		EDIT(max_rd_atomic, 255, UROCE_QPS_RTS),
	};
	struct peer *peer = peer_open(state, NULL);

	for (size_t i = 0; i < RTE_DIM(edits); i++) {
		const enum uroce_qp_state step = edits[i].step;
		const unsigned int port = UROCE_QP_PKEY_INDEX | UROCE_QP_PORT;
		const char *dot = strchr(edits[i].name, '.');
		struct uroce_qp_attr attr = peer_qp_attr(NULL);

		bring_to(peer, step - 1);
		attr.qp_state = step;
		attr.port_num = 1;
		memcpy((uint8_t *)&attr + edits[i].offset, &edits[i].value, edits[i].size);
		EXPECT_REFUSAL(uroce_modify_qp(peer->node->qp, &attr,
					       masks[step] | (step == UROCE_QPS_INIT ? port : 0)),
			       EINVAL, dot ? dot + 1 : edits[i].name);
		assert_int_equal(state_of(peer->node->qp), step - 1);
	}
}

static void
path_that_cannot_work_is_refused_with_the_cure(void **state)
{
	struct setup setup = default_setup;
	struct uroce_qp_attr attr = peer_qp_attr(NULL);
	struct uroce_qp *qp;

	setup.link.ip_mtu = 1500;
	setup.qp.qp_state = UROCE_QPS_INIT;
	qp = peer_connect(state, &setup)->node->qp;
	attr.qp_state = UROCE_QPS_RTR;
	attr.path_mtu = UROCE_MTU_2048;
	EXPECT_REFUSAL(uroce_modify_qp(qp, &attr, MASK_RTR), EINVAL, "1024");

	attr.path_mtu = UROCE_MTU_1024;
	attr.ah_attr.dgid = gid_of(0xc6336407);
	EXPECT_REFUSAL(uroce_modify_qp(qp, &attr, MASK_RTR), ENETUNREACH, "gateway");
	attr.ah_attr.dgid = (struct uroce_gid){ { 0xfe, 0x80, [15] = 1 } };
	EXPECT_REFUSAL(uroce_modify_qp(qp, &attr, MASK_RTR), EINVAL, "fe80::1");
	attr.ah_attr.dgid = (struct uroce_gid){ 0 };
	EXPECT_REFUSAL(uroce_modify_qp(qp, &attr, MASK_RTR), EINVAL, "GID");
	attr.ah_attr.dgid = gid_of(0xe0000001);
	EXPECT_REFUSAL(uroce_modify_qp(qp, &attr, MASK_RTR), EINVAL, "224.0.0.1");
}

static void
wrong_cur_state_refuses_the_change(void **state)
{
	struct uroce_qp *qp = peer_connect(state, NULL)->node->qp;
	struct uroce_qp_attr attr = { .qp_state = UROCE_QPS_RTS, .cur_qp_state = UROCE_QPS_SQD };

	EXPECT_REFUSAL(uroce_modify_qp(qp, &attr, UROCE_QP_STATE | UROCE_QP_CUR_STATE), EINVAL,
		       "RTS");
	attr.cur_qp_state = UROCE_QPS_RTS;
	EXPECT_OK(uroce_modify_qp(qp, &attr, UROCE_QP_STATE | UROCE_QP_CUR_STATE));
}

static void
query_gives_what_was_set_and_the_next_psns(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct uroce_qp_attr want = peer_qp_attr(NULL), got;

	POST(peer->node, SEND, .length = 257);
	PEER_SEND(peer, OP_WRITE_ONLY, 500);
	world_settle(peer->world);
	memset(&got, 0, sizeof(got));
	got.port_num = 99;
	EXPECT_OK(uroce_query_qp(peer->node->qp, &got,
				 MASK_INIT | MASK_RTR | MASK_RTS | UROCE_QP_CAP));
	assert_int_equal(got.port_num, 99);
	assert_int_equal(got.sq_psn, 102);
	assert_int_equal(got.rq_psn, 501);
	assert_int_equal(got.path_mtu, want.path_mtu);
	assert_int_equal(got.dest_qp_num, PEER_QPN);
	assert_int_equal(got.qp_access_flags, want.qp_access_flags);
	assert_memory_equal(&got.cap, &default_setup.init.cap, sizeof(got.cap));
	assert_memory_equal(&got.ah_attr, &want.ah_attr, sizeof(got.ah_attr));
	assert_memory_equal(&got.max_rd_atomic, &want.max_rd_atomic,
			    &got.rnr_retry - &got.max_rd_atomic + 1);
}

static void
posts_before_their_state_are_refused(void **state)
{
	struct peer *peer = peer_open(state, NULL);

	EXPECT_REFUSAL(TRY_POST_RECV(peer->node, .id = 1), EINVAL, "RESET");
	for (enum uroce_qp_state at = UROCE_QPS_RESET; at < UROCE_QPS_RTS; at++) {
		bring_to(peer, at);
		EXPECT_REFUSAL(TRY_POST(peer->node, SEND, .id = 1), EINVAL, names[at]);
	}
}

static void
receive_posted_in_init_is_served_in_rtr(void **state)
{
	struct peer *peer = peer_open(state, NULL);
	struct uroce_qp_attr attr = peer_qp_attr(NULL);

	bring_to(peer, UROCE_QPS_INIT);
	POST_RECV(peer->node, .id = 1, .length = 8);
	attr.qp_state = UROCE_QPS_RTR;
	EXPECT_OK(uroce_modify_qp(peer->node->qp, &attr, MASK_RTR));
	PEER_SEND(peer, OP_SEND_ONLY, 500, .length = 8, .ack_req = true);
	EXPECT_ACK(peer, 500, 1);
	EXPECT_DONE(peer->node, 1, RECV, .byte_len = 8);
}

static void
disconnect_flushes_every_request_posted_before_and_after(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;

	POST_RECV(node, .id = 1, .length = 512);
	POST_RECV(node, .id = 2, .length = 512);
	PEER_SEND(peer, OP_SEND_FIRST, 500, .length = 256);
	peer_forget(peer);
	assert_null(uroce_qp_failure(node->qp));
	EXPECT_OK(qp_move(node->qp, UROCE_QPS_ERR));
	EXPECT_FLUSHED(node, 1);
	EXPECT_FLUSHED(node, 2);
	EXPECT_WORDS(uroce_qp_failure(node->qp), "application");

	for (int id = 3; id < 400; id += 2) {
		POST_RECV(node, .id = id);
		EXPECT_FLUSHED(node, id);
		POST(node, RDMA_READ, .id = id + 1, .unsignaled = true);
		EXPECT_FLUSHED(node, id + 1);
	}
	EXPECT_SILENCE(peer);
	EXPECT_COUNTER(node, "qp_failures", 0);
}

static void
flush_covers_requests_sent_waiting_and_just_posted(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;

	POST(node, RDMA_READ, .id = 1, .length = 8, .unsignaled = true);
	POST(node, SEND, .id = 2, .flags = UROCE_SEND_FENCE);
	EXPECT_PSNS(peer, 100, 100);
	POST(node, SEND, .id = 3);
	EXPECT_OK(qp_move(node->qp, UROCE_QPS_ERR));
	for (int id = 1; id <= 3; id++)
		EXPECT_FLUSHED(node, id);

	PEER_SEND(peer, OP_RESPONSE_ONLY, 100, .syndrome = ACK_PLAIN, .length = 8);
	world_run(peer->world, SECOND);
	EXPECT_RECEIVED(node, 0);
	EXPECT_SILENCE(peer);
	EXPECT_NO_COMPLETION(node);
}

static void
reset_forgets_everything_in_silence(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;

	POST(node, SEND, .id = 1);
	POST_RECV(node, .id = 2, .length = 512);
	PEER_SEND(peer, OP_FETCH_ADD, 500, .va = va_of(node->in));
	PEER_SEND(peer, OP_SEND_FIRST, 501, .length = 256);
	PEER_SEND(peer, OP_SEND_LAST, 503, .length = 256);
	peer_forget(peer);
	POST(node, SEND, .id = 3);
	bring_to(peer, UROCE_QPS_RTS);
	world_run(peer->world, SECOND);
	EXPECT_SILENCE(peer);
	EXPECT_NO_COMPLETION(node);

	PEER_SEND(peer, OP_SEND_ONLY, 500);
	assert_int_equal(EXPECT_NAK(peer, 500, NAK_RNR + 12)->msn, 0);
	POST(node, SEND, .id = 4, .length = 8);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 100, .length = 8);
	PEER_ACK(peer, 100);
	EXPECT_DONE(node, 4, SEND);
}

static void
sqd_finishes_what_has_begun_and_holds_the_rest(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	const struct uroce_qp_attr change = { .qp_state = UROCE_QPS_SQD, .timeout = 14 };
	struct node *node = peer->node;

	POST(node, SEND, .id = 1, .length = 130 * 256);
	POST(node, SEND, .id = 2);
	EXPECT_PSNS(peer, 100, 227);
	EXPECT_OK(qp_move(node->qp, UROCE_QPS_SQD));
	POST(node, SEND, .id = 3);
	EXPECT_REFUSAL(uroce_modify_qp(node->qp, &change, UROCE_QP_STATE | UROCE_QP_TIMEOUT), EBUSY,
		       "drain");

	PEER_ACK(peer, 227);
	EXPECT_PSNS(peer, 228, 229);
	EXPECT_PAUSE(peer, TIMEOUT_NS);
	EXPECT_PSNS(peer, 228, 229);
	PEER_ACK(peer, 229);
	EXPECT_DONE(node, 1, SEND);
	PEER_SEND(peer, OP_WRITE_ONLY, 500, .ack_req = true);
	EXPECT_ACK(peer, 500, 1);
	world_run(peer->world, SECOND);
	EXPECT_SILENCE(peer);

	EXPECT_OK(uroce_modify_qp(node->qp, &change, UROCE_QP_STATE | UROCE_QP_TIMEOUT));
	EXPECT_OK(qp_move(node->qp, UROCE_QPS_RTS));
	EXPECT_PSNS(peer, 230, 231);
	EXPECT_PAUSE(peer, ACK_TIMEOUT_NS(14));
}

static void
saved_atomics_survive_a_change_of_depth(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	const struct uroce_qp_attr change = { .max_dest_rd_atomic = 2 };
	uint8_t *word = peer->node->in;

	store64(word, 0);
	for (uint32_t psn = 500; psn < 507; psn++) {
		PEER_SEND(peer, OP_FETCH_ADD, psn, .va = va_of(word), .swap_add = 1);
		EXPECT_PSNS(peer, psn, psn);
	}
	EXPECT_OK(qp_move(peer->node->qp, UROCE_QPS_SQD));
	EXPECT_OK(uroce_modify_qp(peer->node->qp, &change, UROCE_QP_MAX_DEST_RD_ATOMIC));
	PEER_SEND(peer, OP_FETCH_ADD, 505, .va = va_of(word), .swap_add = 1);
	EXPECT_PACKET(peer, OP_ATOMIC_ACK, 505, .syndrome = ACK_PLAIN, .original = 5);
	assert_int_equal(load64(word), 7);
}

static void
access_can_be_withdrawn_from_a_live_qp(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	const struct uroce_qp_attr change = { .qp_access_flags = UROCE_ACCESS_REMOTE_READ };

	EXPECT_OK(uroce_modify_qp(peer->node->qp, &change, UROCE_QP_ACCESS_FLAGS));
	PEER_SEND(peer, OP_WRITE_ONLY, 500, .va = va_of(peer->node->in), .dma_length = 8,
		  .length = 8);
	EXPECT_RECEIVED(peer->node, 0);
	EXPECT_WORDS(uroce_qp_failure(peer->node->qp), "qp_access_flags");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(only_legal_steps_are_taken),
		SIM_TEST(missing_or_misplaced_attribute_is_named),
		SIM_TEST(value_out_of_range_is_named_and_changes_nothing),
		SIM_TEST(path_that_cannot_work_is_refused_with_the_cure),
		SIM_TEST(wrong_cur_state_refuses_the_change),
		SIM_TEST(query_gives_what_was_set_and_the_next_psns),
		SIM_TEST(posts_before_their_state_are_refused),
		SIM_TEST(receive_posted_in_init_is_served_in_rtr),
		SIM_TEST(disconnect_flushes_every_request_posted_before_and_after),
		SIM_TEST(flush_covers_requests_sent_waiting_and_just_posted),
		SIM_TEST(reset_forgets_everything_in_silence),
		SIM_TEST(sqd_finishes_what_has_begun_and_holds_the_rest),
		SIM_TEST(saved_atomics_survive_a_change_of_depth),
		SIM_TEST(access_can_be_withdrawn_from_a_live_qp),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
