/* SPDX-License-Identifier: BSD-3-Clause */
/* Asynchronous events of QPs and the port. Those of refused accesses are in protection_test.c. */
#include "fixture/keys.h"
#include "fixture/peer.h"

#define PORT_CHECK_NS (50 * MS)

static struct peer *
open_in_rtr(void **state)
{
	struct setup setup = default_setup;

	setup.qp.qp_state = UROCE_QPS_RTR;
	return peer_connect(state, &setup);
}

static void
drain(struct uroce_qp *qp)
{
	const struct uroce_qp_attr attr = { .qp_state = UROCE_QPS_SQD, .en_sqd_async_notify = 1 };

	EXPECT_OK(uroce_modify_qp(qp, &attr, UROCE_QP_STATE | UROCE_QP_EN_SQD_ASYNC_NOTIFY));
}

static void
first_packet_in_rtr_establishes_each_connection_once(void **state)
{
	struct peer *peer = open_in_rtr(state);
	struct node *node = peer->node;
	struct uroce_qp_attr attr = default_setup.qp;

	attr.qp_state = UROCE_QPS_RTR;
	for (int i = 0; i < 2; i++) {
		PEER_SEND(peer, OP_UC_SEND_ONLY, 500, .length = 0);
		EXPECT_NO_ASYNC(node);
		PEER_SEND(peer, OP_WRITE_ONLY, 500, .length = 0);
		EXPECT_ASYNC(node, COMM_EST, node->qp);
		PEER_SEND(peer, OP_WRITE_ONLY, 501, .length = 0);
		EXPECT_NO_ASYNC(node);
		EXPECT_OK(qp_move(node->qp, UROCE_QPS_RESET));
		peer_join(peer, node->qp, &attr);
	}
}

static void
first_packet_in_rts_is_no_event(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	PEER_SEND(peer, OP_WRITE_ONLY, 500, .ack_req = true);
	EXPECT_ACK(peer, 500, 1);
	EXPECT_NO_ASYNC(peer->node);
}

static void
connection_is_established_before_it_fails(void **state)
{
	struct peer *peer = open_in_rtr(state);

	PEER_SEND(peer, OP_WRITE_ONLY, 500, .length = 0);
	world_settle(peer->world);
	PEER_SEND(peer, OP_SEND_LAST, 501, .length = 8);
	EXPECT_ASYNC(peer->node, COMM_EST, peer->node->qp);
	EXPECT_ASYNC(peer->node, QP_REQ_ERR, peer->node->qp);
	EXPECT_NO_ASYNC(peer->node);
}

static void
failure_that_a_completion_reports_is_no_event(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, SEND, .id = 1);
	world_run(peer->world, 20 * TIMEOUT_NS);
	EXPECT_FAILED(peer->node, 1, UROCE_WC_RETRY_EXC_ERR);
	EXPECT_NO_ASYNC(peer->node);

	peer = peer_connect(state, NULL);
	EXPECT_OK(qp_move(peer->node->qp, UROCE_QPS_ERR));
	EXPECT_NO_ASYNC(peer->node);
}

static void
destruction_withdraws_only_that_qps_events(void **state)
{
	struct peer *peer = open_in_rtr(state);
	struct node *node = peer->node;
	struct uroce_qp *other = node_create_qp(node, NULL);

	peer_join(peer, other, NULL);
	PEER_SEND(peer, OP_SEND_LAST, 500, .length = 8);
	PEER_SEND(peer, OP_SEND_LAST, 500, .length = 8, .dest_qp = uroce_qp_num(other));
	EXPECT_COUNTER(node, "qp_failures", 2);
	EXPECT_OK(node_destroy_qp(node, node->qp));
	EXPECT_ASYNC(node, QP_REQ_ERR, other);
	EXPECT_NO_ASYNC(node);
}

static void
queue_has_drained_when_what_had_begun_is_complete(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;

	POST(node, SEND, .id = 1, .length = 300);
	POST(node, RDMA_READ, .id = 2, .length = 8);
	EXPECT_PSNS(peer, 100, 102);
	drain(node->qp);
	POST(node, SEND, .id = 3);
	PEER_ACK(peer, 101);
	EXPECT_DONE(node, 1, SEND);
	EXPECT_PAUSE(peer, TIMEOUT_NS);
	EXPECT_PSNS(peer, 102, 102);
	EXPECT_NO_ASYNC(node);
	PEER_SEND(peer, OP_RESPONSE_ONLY, 102, .syndrome = ACK_PLAIN, .length = 8);
	EXPECT_ASYNC(node, SQ_DRAINED, node->qp);
	EXPECT_DONE(node, 2, RDMA_READ, .byte_len = 8);
	world_run(peer->world, 20 * TIMEOUT_NS);
	EXPECT_SILENCE(peer);
	EXPECT_NO_ASYNC(node);
	EXPECT_OK(qp_move(node->qp, UROCE_QPS_RTS));
	EXPECT_PSNS(peer, 103, 103);
}

static void
idle_queue_drains_at_once_and_says_so_only_if_asked(void **state)
{
	struct node *node = peer_connect(state, NULL)->node;

	drain(node->qp);
	EXPECT_ASYNC(node, SQ_DRAINED, node->qp);
	EXPECT_OK(qp_move(node->qp, UROCE_QPS_RTS));
	EXPECT_OK(qp_move(node->qp, UROCE_QPS_SQD));
	EXPECT_NO_ASYNC(node);
}

static void
drain_that_ends_in_a_failure_is_no_event(void **state)
{
	struct peer *peer = peer_connect(state, NULL);

	POST(peer->node, SEND, .id = 1);
	EXPECT_PSNS(peer, 100, 100);
	drain(peer->node->qp);
	PEER_NAK(peer, 100, NAK_OPERATION);
	EXPECT_FAILED(peer->node, 1, UROCE_WC_REM_OP_ERR);
	EXPECT_NO_ASYNC(peer->node);
}

static void
set_port(struct node *node, bool is_up)
{
	sim_link_set_up(node->link, is_up);
	world_run(node->world, PORT_CHECK_NS);
}

static void
port_events_alternate_and_end_in_the_present_state(void **state)
{
	struct node *node = peer_connect(state, NULL)->node;

	set_port(node, true);
	EXPECT_NO_ASYNC(node);
	set_port(node, false);
	EXPECT_ASYNC(node, PORT_ERR, NULL);
	set_port(node, false);
	EXPECT_NO_ASYNC(node);
	for (int i = 0; i < 4; i++)
		set_port(node, i % 2 == 0);
	for (int i = 0; i < 2; i++) {
		EXPECT_ASYNC(node, PORT_ACTIVE, NULL);
		EXPECT_ASYNC(node, PORT_ERR, NULL);
	}
	EXPECT_NO_ASYNC(node);
	assert_int_equal(state_of(node->qp), UROCE_QPS_RTS);
	/* These go with the device. */
	for (int i = 0; i < 3; i++)
		set_port(node, i % 2 == 0);
}

static void
each_arming_of_an_srqs_limit_gives_an_event(void **state)
{
	const struct setup setup = setup_of(UROCE_QPT_RC, true);
	const struct uroce_srq_attr attr = { .size = sizeof(attr), .srq_limit = 1 };
	struct peer *peer = peer_connect(state, &setup);
	struct node *node = peer->node;

	for (int i = 0; i < 3; i++) {
		POST_RECV(node, .id = i);
		EXPECT_OK(uroce_modify_srq(node->srq, &attr, UROCE_SRQ_LIMIT));
		PEER_SEND(peer, OP_SEND_ONLY, 500 + i, .length = 0);
		EXPECT_DONE(node, i, RECV);
	}
	for (int i = 0; i < 3; i++)
		EXPECT_ASYNC(node, SRQ_LIMIT_REACHED, node->srq);
	EXPECT_NO_ASYNC(node);
}

static void
events_of_a_qps_lives_all_come_in_their_order(void **state)
{
	struct peer *peer = peer_connect(state, NULL);
	struct node *node = peer->node;

	for (int i = 0; i < 3; i++) {
		drain(node->qp);
		PEER_SEND(peer, OP_SEND_LAST, 500, .length = 8);
		world_settle(peer->world);
		EXPECT_OK(qp_move(node->qp, UROCE_QPS_RESET));
		peer_join(peer, node->qp, NULL);
	}
	for (int i = 0; i < 2; i++) {
		EXPECT_ASYNC(node, SQ_DRAINED, node->qp);
		EXPECT_ASYNC(node, QP_REQ_ERR, node->qp);
	}
	EXPECT_OK(node_destroy_qp(node, node->qp));
	EXPECT_NO_ASYNC(node);
}

static void
every_value_has_a_name(void **state)
{
	(void)state;
	EXPECT_WORDS(uroce_event_type_str(UROCE_EVENT_PORT_ERR), "down");
	EXPECT_WORDS(uroce_event_type_str(UROCE_EVENT_QP_LAST_WQE_REACHED + 1), "unknown");
	EXPECT_WORDS(uroce_event_type_str(-1), "unknown");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(first_packet_in_rtr_establishes_each_connection_once),
		SIM_TEST(first_packet_in_rts_is_no_event),
		SIM_TEST(connection_is_established_before_it_fails),
		SIM_TEST(failure_that_a_completion_reports_is_no_event),
		SIM_TEST(destruction_withdraws_only_that_qps_events),
		SIM_TEST(queue_has_drained_when_what_had_begun_is_complete),
		SIM_TEST(idle_queue_drains_at_once_and_says_so_only_if_asked),
		SIM_TEST(drain_that_ends_in_a_failure_is_no_event),
		SIM_TEST(port_events_alternate_and_end_in_the_present_state),
		SIM_TEST(each_arming_of_an_srqs_limit_gives_an_event),
		SIM_TEST(events_of_a_qps_lives_all_come_in_their_order),
		SIM_TEST(every_value_has_a_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
