/* SPDX-License-Identifier: BSD-3-Clause */
/* Telling a dead peer from a quiet one. */
#include "fixture/cm.h"

static struct side *const sides[] = { &client, &server };

static struct world *
connect_with(void **state, enum uroce_qp_type type, uint32_t keepalive_ms)
{
	const struct setup setup = setup_of(type, false);
	struct world *world = cm_open_pair(state, &setup);

	server.attr.keepalive_ms = client.attr.keepalive_ms = keepalive_ms;
	side_listen(&server, ADDRESS("::", PORT), 0);
	ESTABLISH(&client);
	return world;
}

static void
dead_peer_of_an_idle_connection_is_noticed(void **state)
{
	static const uint32_t settings_ms[] = { 0, 100, 60000 };

	for (size_t i = 0; i < 2 * RTE_DIM(settings_ms); i++) {
		const uint64_t about_ns = (settings_ms[i / 2] ? settings_ms[i / 2] : 10000) * MS;
		struct world *world = connect_with(state, UROCE_QPT_RC, settings_ms[i / 2]);
		struct side *survivor = sides[i % 2];

		POST_RECV(survivor->node, .id = 1);
		world_run(world, about_ns * 7 / 3);
		sim_link_set_up(sides[!(i % 2)]->node->link, false);
		assert_in_range(AWAIT_EVENT(survivor, DISCONNECTED, -ETIMEDOUT), about_ns / 2,
				about_ns * 3 / 2);
		EXPECT_FLUSHED(survivor->node, 1);
		AWAIT_EVENT(survivor, TIMEWAIT_EXIT, 0);
		EXPECT_REST(world);
	}
}

static void
dead_peer_of_a_busy_connection_is_noticed(void **state)
{
	static const uint8_t ack_timeouts[] = { 10, 16, 31 };

	for (size_t i = 0; i < RTE_DIM(ack_timeouts); i++) {
		struct uroce_wc wc;

		cm_open_pair(state, NULL);
		client.attr.ack_timeout = ack_timeouts[i];
		ESTABLISH(&client);
		EXPECT_DATA_FLOWS(&client, &server);
		sim_link_set_up(server.node->link, false);
		POST(client.node, SEND, .length = 10000);
		assert_true(AWAIT_EVENT(&client, DISCONNECTED, -ETIMEDOUT) < 15 * SECOND);
		assert_int_equal(uroce_poll_cq(client.node->cq, 1, &wc), 1);
		assert_int_not_equal(wc.status, UROCE_WC_SUCCESS);
	}
}

static void
peer_whose_qp_is_gone_counts_as_dead(void **state)
{
	connect_with(state, UROCE_QPT_RC, 0);
	EXPECT_OK(node_destroy_qp(server.node, server.qp));
	AWAIT_EVENT(&client, DISCONNECTED, -ETIMEDOUT);
	EXPECT_EVENT(&server, DISCONNECTED, 0);
}

static void
idle_connection_lives_and_its_applications_see_nothing(void **state)
{
	struct world *world = connect_with(state, UROCE_QPT_RC, 100);

	for (int round = 0; round < 2; round++) {
		world_run(world, 20 * SECOND);
		for (int i = 0; i < 2; i++) {
			EXPECT_NO_EVENT(sides[i]);
			EXPECT_NO_COMPLETION(sides[i]->node);
			EXPECT_NO_ASYNC(sides[i]->node);
		}
		EXPECT_DATA_FLOWS(&client, &server);
	}
}

static void
idle_connection_outlives_a_short_outage(void **state)
{
	struct world *world = connect_with(state, UROCE_QPT_RC, 0);

	for (int round = 0; round < 20; round++) {
		sim_link_set_up(server.node->link, false);
		world_run(world, 4 * SECOND);
		sim_link_set_up(server.node->link, true);
		world_run(world, 5300 * MS);
	}
	EXPECT_NO_EVENT(&client);
	EXPECT_NO_EVENT(&server);
	EXPECT_DATA_FLOWS(&client, &server);
}

static void
peer_that_posts_no_receive_is_alive(void **state)
{
	struct world *world = connect_with(state, UROCE_QPT_RC, 100);

	POST(client.node, SEND, .id = 1, .length = 8);
	world_run(world, 5 * SECOND);
	EXPECT_NO_EVENT(&client);
	POST_RECV(server.node, .length = 8);
	world_run(world, SECOND);
	EXPECT_DONE(client.node, 1, SEND);
}

static void
drained_connection_lives(void **state)
{
	struct world *world = connect_with(state, UROCE_QPT_RC, 100);

	EXPECT_OK(qp_move(client.qp, UROCE_QPS_SQD));
	world_run(world, 5 * SECOND);
	EXPECT_NO_EVENT(&client);
	EXPECT_NO_EVENT(&server);
}

static void
unwatched_connection_sends_no_probe(void **state)
{
	for (int is_uc = 0; is_uc <= 1; is_uc++) {
		struct world *world =
			is_uc ? connect_with(state, UROCE_QPT_UC, 0)
			      : connect_with(state, UROCE_QPT_RC, UROCE_CM_NO_KEEPALIVE);

		sim_link_set_up(server.node->link, false);
		assert_false(side_poll(&client, CM_PATIENCE_NS));
		assert_int_equal(world_next_event_ns(world), UINT64_MAX);
	}
}

static void
keepalive_changes_on_a_live_connection(void **state)
{
	struct world *world = connect_with(state, UROCE_QPT_RC, UROCE_CM_NO_KEEPALIVE);

	for (int i = 0; i < 2; i++) {
		sides[i]->attr.keepalive_ms = 1000;
		EXPECT_OK(uroce_modify_cm_id(sides[i]->id, &sides[i]->attr));
	}
	world_run(world, 3 * SECOND);
	server.attr.keepalive_ms = UROCE_CM_NO_KEEPALIVE;
	EXPECT_OK(uroce_modify_cm_id(server.id, &server.attr));
	sim_link_set_up(server.node->link, false);
	assert_true(AWAIT_EVENT(&client, DISCONNECTED, -ETIMEDOUT) < 2 * SECOND);
	assert_false(side_poll(&server, CM_PATIENCE_NS));
}

static void
probe_is_an_empty_write_that_repeats_a_psn(void **state)
{
	struct peer *peer = cm_open_peer(state, NULL);
	const uint32_t last_psn = PEER_PSN - 1;

	ESTABLISH_TO(peer);
	for (int round = 0; round < 20; round++) {
		const struct packet *probe;

		for (int step = 0; step < 100 && !peer_backlog(peer); step++)
			world_run(peer->world, 100 * MS);
		probe = TAKE_PACKET(peer);
		assert_int_equal(probe->opcode, OP_WRITE_ONLY);
		assert_int_equal(probe->psn, last_psn);
		assert_int_equal(probe->dest_qp, PEER_QPN);
		assert_true(probe->ack_req && !probe->dma_length && !probe->length);
		PEER_SEND(peer, OP_ACK, last_psn, .syndrome = ACK_PLAIN,
			  .dest_qp = uroce_qp_num(client.qp));
	}
	EXPECT_NO_EVENT(&client);
	assert_int_equal(node_drops(peer->node), 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		CM_TEST(dead_peer_of_an_idle_connection_is_noticed),
		CM_TEST(dead_peer_of_a_busy_connection_is_noticed),
		CM_TEST(peer_whose_qp_is_gone_counts_as_dead),
		CM_TEST(idle_connection_lives_and_its_applications_see_nothing),
		CM_TEST(idle_connection_outlives_a_short_outage),
		CM_TEST(peer_that_posts_no_receive_is_alive),
		CM_TEST(drained_connection_lives),
		CM_TEST(unwatched_connection_sends_no_probe),
		CM_TEST(keepalive_changes_on_a_live_connection),
		CM_TEST(probe_is_an_empty_write_that_repeats_a_psn),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
