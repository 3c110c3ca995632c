/* SPDX-License-Identifier: BSD-3-Clause */
/* XRC against a scripted peer: each request names an SRQ, which decides domain and CQ. */
#include "fixture/keys.h"
#include "fixture/peer.h"

enum {
	MTU = 256
};

#define XRC_SEND(peer, op, psn, srq, ...) \
	PEER_SEND(peer, VIA_XRC | OP_##op, psn, .srq_num = uroce_srq_num(srq), __VA_ARGS__)
#define XRC_ANSWER(peer, op, psn, ...) \
	PEER_SEND(peer, VIA_XRC | OP_##op, psn, .syndrome = ACK_PLAIN, __VA_ARGS__)
#define EXPECT_XRC(peer, op, psn, ...) EXPECT_PACKET(peer, VIA_XRC | OP_##op, psn, __VA_ARGS__)

/* An SRQ of the node's XRC domain, with a protection domain, CQ and region of its own. */
struct tenant {
	struct uroce_cq *cq;
	struct uroce_srq *srq;
	uint32_t key;
};

static struct peer *
connect_as(void **state, enum uroce_qp_type type)
{
	const struct setup setup = setup_of(type, true);

	destroy_owned();
	return peer_connect(state, &setup);
}

static struct tenant
add_tenant(struct node *node, struct uroce_xrcd *xrcd)
{
	const struct uroce_cq_init_attr cq_attr = { .size = sizeof(cq_attr), .cqe = 4 };
	struct uroce_pd *pd = OWN(uroce_alloc_pd(node->device));
	struct tenant tenant = { .cq = OWN(uroce_create_cq(node->device, &cq_attr)) };
	const struct uroce_srq_init_attr attr = {
		.size = sizeof(attr),
		.max_wr = 4,
		.max_sge = 1,
		.xrcd = xrcd,
		.cq = tenant.cq,
	};

	tenant.srq = OWN(uroce_create_srq(pd, &attr));
	tenant.key = uroce_mr_rkey(OWN(uroce_reg_mr(pd, node->in, AREA_SIZE, ACCESS_ALL)));
	return tenant;
}

static void
every_request_packet_names_its_srq_again_on_a_retry(void **state)
{
	struct peer *peer = connect_as(state, UROCE_QPT_XRC_SEND);

	POST(peer->node, SEND_WITH_IMM, .id = 1, .length = MTU + 1, .imm = 7);
	POST(peer->node, RDMA_WRITE, .id = 2, .length = 4, .srqn = 0xffffff);
	POST(peer->node, RDMA_READ, .id = 3, .length = 4, .srqn = 3);
	POST(peer->node, ATOMIC_FETCH_AND_ADD, .id = 4, .offset = 8, .compare_add = 9, .srqn = 4);
	for (int round = 0; round < 2; round++) {
		if (round)
			EXPECT_PAUSE(peer, TIMEOUT_NS);
		EXPECT_XRC(peer, SEND_FIRST, 100, .srq_num = PEER_SRQN, .length = MTU);
		EXPECT_XRC(peer, SEND_LAST_IMM, 101, .srq_num = PEER_SRQN, .length = 1,
			   .data = pattern + MTU, .imm = 7);
		EXPECT_XRC(peer, WRITE_ONLY, 102, .srq_num = 0xffffff, .va = PEER_VA,
			   .dma_length = 4, .length = 4);
		EXPECT_XRC(peer, READ, 103, .srq_num = 3, .va = PEER_VA, .dma_length = 4);
		EXPECT_XRC(peer, FETCH_ADD, 104, .srq_num = 4, .va = PEER_VA + 8, .swap_add = 9);
	}
	XRC_ANSWER(peer, RESPONSE_ONLY, 103, .length = 4);
	XRC_ANSWER(peer, ATOMIC_ACK, 104, .original = 42);
	EXPECT_DONE(peer->node, 1, SEND);
	EXPECT_DONE(peer->node, 2, RDMA_WRITE);
	EXPECT_DONE(peer->node, 3, RDMA_READ, .byte_len = 4);
	EXPECT_DONE(peer->node, 4, FETCH_ADD, .byte_len = 8);
	assert_memory_equal(peer->node->in, pattern, 4);
	assert_int_equal(load64(peer->node->in + 8), 42);
}

static void
sender_serves_nothing_and_takes_no_rc_ack(void **state)
{
	struct peer *peer = connect_as(state, UROCE_QPT_XRC_SEND);
	struct node *node = peer->node;

	EXPECT_REFUSAL(TRY_POST_RECV(node, .qp = node->qp), EINVAL, "SRQ");
	EXPECT_REFUSAL(TRY_POST(node, SEND, .srqn = 1 << 24), EINVAL, "remote_srqn");
	POST_RECV(node, .length = 8);
	POST(node, SEND, .id = 1);
	EXPECT_PSNS(peer, 100, 100);
	XRC_SEND(peer, SEND_ONLY, 500, node->srq, .length = 8, .ack_req = true);
	PEER_ACK(peer, 100);
	EXPECT_COUNTER(node, "drop_wrong_transport", 2);
	EXPECT_NO_COMPLETION(node);
	EXPECT_SILENCE(peer);
	XRC_ANSWER(peer, ACK, 100);
	EXPECT_DONE(node, 1, SEND);
}

static void
target_serves_from_rtr_on_and_sends_nothing_of_its_own(void **state)
{
	struct setup setup = setup_of(UROCE_QPT_XRC_RECV, true);
	struct peer *peer;

	setup.qp.qp_state = UROCE_QPS_RTR;
	peer = peer_connect(state, &setup);
	POST_RECV(peer->node, .id = 1, .length = 8);
	XRC_SEND(peer, SEND_ONLY, 500, peer->node->srq, .length = 8, .ack_req = true);
	EXPECT_XRC(peer, ACK, 500, .syndrome = ACK_PLAIN, .msn = 1);
	EXPECT_DONE(peer->node, 1, RECV, .byte_len = 8);
	EXPECT_OK(qp_move(peer->node->qp, UROCE_QPS_RTS));
	EXPECT_REFUSAL(TRY_POST(peer->node, SEND), EINVAL, "send queue");
	EXPECT_REFUSAL(TRY_POST_RECV(peer->node, .qp = peer->node->qp), EINVAL, "SRQ");
	XRC_ANSWER(peer, ACK, 100);
	PEER_SEND(peer, OP_SEND_ONLY, 501, .ack_req = true);
	EXPECT_COUNTER(peer->node, "drop_wrong_transport", 2);
	EXPECT_SILENCE(peer);
}

static void
message_completes_on_the_cq_of_the_srq_that_it_names(void **state)
{
	struct peer *peer = connect_as(state, UROCE_QPT_XRC_RECV);
	struct node *node = peer->node;
	const struct tenant tenant = add_tenant(node, node->xrcd);
	struct uroce_wc wcs[2];

	POST_RECV(node, .id = 1, .length = 8);
	XRC_SEND(peer, SEND_FIRST, 500, tenant.srq, .length = MTU);
	EXPECT_XRC(peer, ACK, 500, .syndrome = NAK_RNR | default_setup.qp.min_rnr_timer);
	POST_RECV(node, .id = 2, .length = 2 * MTU, .srq = tenant.srq, .lkey = tenant.key);
	XRC_SEND(peer, SEND_FIRST, 500, tenant.srq, .length = MTU);
	XRC_SEND(peer, SEND_LAST, 501, tenant.srq, .length = 1, .data = pattern + MTU);
	XRC_SEND(peer, SEND_ONLY, 502, node->srq, .length = 8);
	EXPECT_DONE(node, 1, RECV, .byte_len = 8);
	EXPECT_RECEIVED(node, MTU + 1);
	assert_int_equal(uroce_poll_cq(tenant.cq, 2, wcs), 1);
	assert_int_equal(wcs[0].wr_id, 2);
	assert_int_equal(wcs[0].byte_len, MTU + 1);
	assert_int_equal(wcs[0].qp_num, uroce_qp_num(node->qp));
	EXPECT_REFUSAL(uroce_destroy_cq(tenant.cq), EBUSY, "use");
	EXPECT_REFUSAL(uroce_close_xrcd(node->xrcd), EBUSY, "domain");
}

static void
rkey_must_be_of_the_named_srqs_domain(void **state)
{
	static const uint8_t operations[] = { OP_WRITE_ONLY, OP_READ, OP_FETCH_ADD,
					      OP_ATOMIC_WRITE };

	for (size_t i = 0; i < RTE_DIM(operations); i++) {
		struct peer *peer = connect_as(state, UROCE_QPT_XRC_RECV);
		struct node *node = peer->node;
		const struct tenant tenant = add_tenant(node, node->xrcd);
		const bool has_data =
			operations[i] == OP_WRITE_ONLY || operations[i] == OP_ATOMIC_WRITE;

		XRC_SEND(peer, WRITE_ONLY, 500, tenant.srq, .va = va_of(node->in),
			 .rkey = tenant.key, .dma_length = 8, .length = 8);
		PEER_SEND(peer, VIA_XRC | operations[i], 501, .srq_num = uroce_srq_num(node->srq),
			  .va = va_of(node->in + 8), .rkey = tenant.key, .dma_length = 8,
			  .swap_add = 1, .length = has_data ? 8 : 0);
		EXPECT_XRC(peer, ACK, 501, .syndrome = NAK_ACCESS);
		EXPECT_RECEIVED(node, 8);
	}
}

/* By then the QP has served another SRQ, and the duplicate cannot pick one anew. */
static void
repeated_read_stays_in_its_first_domain(void **state)
{
	struct peer *peer = connect_as(state, UROCE_QPT_XRC_RECV);
	struct node *node = peer->node;
	const struct tenant tenant = add_tenant(node, node->xrcd);

	for (int round = 0; round < 2; round++) {
		XRC_SEND(peer, READ, 500, node->srq, .va = va_of(node->out), .dma_length = 8);
		XRC_SEND(peer, WRITE_ONLY, 501, tenant.srq, .ack_req = true);
		EXPECT_XRC(peer, RESPONSE_ONLY, 500, .syndrome = ACK_PLAIN, .length = 8);
		EXPECT_XRC(peer, ACK, 501, .syndrome = ACK_PLAIN);
	}
	XRC_SEND(peer, READ, 500, node->srq, .va = va_of(node->in), .dma_length = 8,
		 .rkey = tenant.key);
	EXPECT_COUNTER(node, "drop_stale_duplicate", 1);
	EXPECT_SILENCE(peer);
}

static void
srq_outside_the_domain_is_an_invalid_request(void **state)
{
	enum {
		UNKNOWN,
		FOREIGN,
		PLAIN,
		DESTROYED,
		CASES
	};

	for (int i = 0; i < 2 * CASES; i++) {
		struct peer *peer = connect_as(state, UROCE_QPT_XRC_RECV);
		struct node *node = peer->node;
		const int kind = i / 2;
		struct uroce_srq *srq =
			kind == FOREIGN ? add_tenant(node, OWN(uroce_open_xrcd(node->device))).srq
			: kind == PLAIN ? node_create_srq(node,
							  (struct uroce_srq_init_attr){
								  .max_wr = 1, .max_sge = 1 })
					: node->srq;
		const uint32_t number = uroce_srq_num(srq) ^ (kind == UNKNOWN) << 23;

		POST_RECV(node, .length = 8, .srq = srq);
		if (kind == DESTROYED)
			EXPECT_OK(node_destroy_srq(node, srq));
		PEER_SEND(peer, VIA_XRC | (i % 2 ? OP_WRITE_ONLY : OP_SEND_ONLY), 500,
			  .srq_num = number, .va = va_of(node->in), .dma_length = 8, .length = 8);
		EXPECT_XRC(peer, ACK, 500, .syndrome = NAK_INVALID_REQUEST);
		EXPECT_ASYNC(node, QP_REQ_ERR, node->qp);
		EXPECT_WORDS(uroce_qp_failure(node->qp), "SRQ");
		EXPECT_NO_COMPLETION(node);
		EXPECT_RECEIVED(node, 0);
	}
}

static void
message_that_changes_its_srq_half_way_is_invalid(void **state)
{
	struct peer *peer = connect_as(state, UROCE_QPT_XRC_RECV);
	struct node *node = peer->node;
	const struct tenant tenant = add_tenant(node, node->xrcd);
	struct uroce_wc wc;

	POST_RECV(node, .id = 1, .length = 2 * MTU);
	POST_RECV(node, .id = 2, .length = 2 * MTU, .srq = tenant.srq, .lkey = tenant.key);
	XRC_SEND(peer, SEND_FIRST, 500, node->srq, .length = MTU);
	XRC_SEND(peer, SEND_LAST, 501, tenant.srq, .length = 4);
	EXPECT_XRC(peer, ACK, 501, .syndrome = NAK_INVALID_REQUEST);
	EXPECT_FLUSHED(node, 1);
	EXPECT_RECEIVED(node, MTU);
	assert_int_equal(uroce_poll_cq(tenant.cq, 1, &wc), 0);
}

static void
srq_destroyed_under_a_message_gets_no_more_of_it(void **state)
{
	struct peer *peer = connect_as(state, UROCE_QPT_XRC_RECV);
	struct node *node = peer->node;
	const uint32_t number = uroce_srq_num(node->srq);

	POST_RECV(node, .id = 1, .length = 2 * MTU);
	XRC_SEND(peer, SEND_FIRST, 500, node->srq, .length = MTU);
	EXPECT_NO_COMPLETION(node);
	EXPECT_OK(node_destroy_srq(node, node->srq));
	PEER_SEND(peer, VIA_XRC | OP_SEND_LAST, 501, .srq_num = number, .length = 4);
	EXPECT_XRC(peer, ACK, 501, .syndrome = NAK_INVALID_REQUEST);
	EXPECT_RECEIVED(node, MTU);
	EXPECT_NO_COMPLETION(node);
}

static void
reserved_bits_of_the_xrceth_are_ignored(void **state)
{
	struct peer *peer = connect_as(state, UROCE_QPT_XRC_RECV);

	POST_RECV(peer->node, .id = 1, .length = 8);
	PEER_SEND(peer, VIA_XRC | OP_SEND_ONLY, 500, .length = 8,
		  .srq_num = 0xff000000 | uroce_srq_num(peer->node->srq));
	EXPECT_DONE(peer->node, 1, RECV, .byte_len = 8);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		OWNING_TEST(every_request_packet_names_its_srq_again_on_a_retry),
		OWNING_TEST(sender_serves_nothing_and_takes_no_rc_ack),
		OWNING_TEST(target_serves_from_rtr_on_and_sends_nothing_of_its_own),
		OWNING_TEST(message_completes_on_the_cq_of_the_srq_that_it_names),
		OWNING_TEST(rkey_must_be_of_the_named_srqs_domain),
		OWNING_TEST(repeated_read_stays_in_its_first_domain),
		OWNING_TEST(srq_outside_the_domain_is_an_invalid_request),
		OWNING_TEST(message_that_changes_its_srq_half_way_is_invalid),
		OWNING_TEST(srq_destroyed_under_a_message_gets_no_more_of_it),
		OWNING_TEST(reserved_bits_of_the_xrceth_are_ignored),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
