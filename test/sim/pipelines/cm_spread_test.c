/* SPDX-License-Identifier: BSD-3-Clause */
/* The connection manager, on pipeline 0, with QPs on the others and frames on any queue. */
#include "fixture/cm.h"
#include "pipelines/spread.h"

static struct side *const sides[] = { &client, &server };
static struct world *world;

static void
open_sides(void **state, enum uroce_qp_type type, uint32_t pipeline, uint32_t queue)
{
	const struct setup setup = spread_setup(type, pipeline, queue);

	world = cm_open_pair(state, &setup);
}

static void
connection_runs_and_ends_on_any_pipeline(void **state)
{
	for (uint32_t i = 0; i < PIPELINES * PIPELINES; i++) {
		struct side *first = sides[i / 2 % 2], *second = sides[!(i / 2 % 2)];

		open_sides(state, i % 3 ? UROCE_QPT_RC : UROCE_QPT_UC, i / PIPELINES,
			   i % PIPELINES);
		ESTABLISH(&client);
		EXPECT_DATA_FLOWS(&client, &server);
		POST_RECV(first->node, .id = 1);
		POST_RECV(second->node, .id = 2);
		EXPECT_OK(uroce_cm_disconnect(first->id));
		EXPECT_FLUSHED(first->node, 1);
		EXPECT_EVENT(second, DISCONNECTED, 0);
		EXPECT_FLUSHED(second->node, 2);
		EXPECT_EVENT(first, DISCONNECTED, 0);
		EXPECT_REST(world);
	}
}

static void
rejection_flushes_a_qp_on_another_pipeline(void **state)
{
	open_sides(state, UROCE_QPT_RC, 2, 1);
	side_call(&client, 1, NULL);
	POST_RECV(client.node, .id = 1);
	AWAIT_EVENT(&server, CONNECT_REQUEST, 0);
	EXPECT_OK(uroce_cm_reject(server.id, NULL, 0));
	EXPECT_EVENT(&client, REJECTED, UROCE_CM_REJ_CONSUMER);
	EXPECT_STATE(&client, ERR);
	EXPECT_FLUSHED(client.node, 1);
	EXPECT_REST(world);
}

struct loss {
	unsigned int seen, lost; /* `lost` has a bit for each datagram */
};

static bool
lose_datagrams(void *context, const struct link *from, const uint8_t *bytes, uint32_t length)
{
	struct loss *loss = context;
	struct mad mad;

	(void)from;
	return !mad_of_frame(bytes, length, &mad) || !(loss->lost >> loss->seen++ & 1);
}

static void
any_two_lost_datagrams_are_made_up_for(void **state)
{
	static struct loss loss;

	open_sides(state, UROCE_QPT_RC, 3, 0);
	sim_wire_set_tap(world->wire, lose_datagrams, &loss);
	for (int i = 0; i < 2; i++)
		sim_link_steer(sides[i]->node->link, SIM_STEER_CHANCE);
	for (unsigned int lost = 1; lost < 1 << 7; lost++) {
		if (__builtin_popcount(lost) > 2)
			continue;
		loss = (struct loss){ .lost = lost };
		ESTABLISH(&client);
		EXPECT_OK(uroce_cm_disconnect(client.id));
		AWAIT_EVENT(&server, DISCONNECTED, 0);
		EXPECT_STATE(&server, ERR);
		AWAIT_EVENT(&client, DISCONNECTED, 0);
		EXPECT_REST(world);
	}
}

static void
first_message_on_another_pipeline_stands_in_for_a_lost_rtu(void **state)
{
	static struct loss loss = { .lost = 1 << 2 };

	open_sides(state, UROCE_QPT_RC, 2, 1);
	sim_wire_set_tap(world->wire, lose_datagrams, &loss);
	side_call(&client, 1, NULL);
	AWAIT_EVENT(&server, CONNECT_REQUEST, 0);
	EXPECT_OK(side_accept(&server, NULL));
	EXPECT_EVENT(&client, ESTABLISHED, 0);
	EXPECT_NO_EVENT(&server);
	POST_RECV(server.node, .id = 1);
	POST(client.node, SEND, .id = 2);
	EXPECT_DONE(server.node, 1, RECV);
	EXPECT_EVENT(&server, ESTABLISHED, 0);
}

static void
keepalive_spares_a_quiet_peer_and_finds_a_dead_one(void **state)
{
	for (int i = 0; i < 2; i++) {
		open_sides(state, UROCE_QPT_RC, 2 + i, 1);
		ESTABLISH(&client);
		POST_RECV(sides[i]->node, .id = 1);
		world_run(world, 60 * SECOND);
		EXPECT_NO_EVENT(sides[i]);
		EXPECT_NO_COMPLETION(sides[i]->node);
		assert_true(node_counter(client.node, "keepalive_probes") +
			    node_counter(server.node, "keepalive_probes"));

		sim_link_set_up(sides[!i]->node->link, false);
		assert_in_range(AWAIT_EVENT(sides[i], DISCONNECTED, -ETIMEDOUT), 5 * SECOND,
				15 * SECOND);
		EXPECT_FLUSHED(sides[i]->node, 1);
		EXPECT_REST(world);
	}
}

static void
qp_may_be_destroyed_before_its_id(void **state)
{
	open_sides(state, UROCE_QPT_RC, 3, 1);
	ESTABLISH(&client);
	EXPECT_OK(node_destroy_qp(server.node, server.qp));
	server.qp = NULL;
	AWAIT_EVENT(&client, DISCONNECTED, -ETIMEDOUT);
	EXPECT_EVENT(&server, DISCONNECTED, 0);
	EXPECT_REST(world);
}

static void
destroying_an_id_stops_the_qps_at_both_ends(void **state)
{
	open_sides(state, UROCE_QPT_RC, 3, 1);
	ESTABLISH(&client);
	side_destroy_id(&client, client.id);
	EXPECT_STATE(&client, ERR);
	EXPECT_EVENT(&server, DISCONNECTED, 0);
	EXPECT_STATE(&server, ERR);
	EXPECT_REST(world);
}

static void
one_listener_serves_qps_on_all_pipelines(void **state)
{
	struct qp_pair pairs[PIPELINES];

	open_sides(state, UROCE_QPT_RC, 0, 2);
	for (uint32_t i = 0; i < PIPELINES; i++) {
		pairs[i].near = client.qp = QP_ON(client.node, i);
		pairs[i].far = server.qp = QP_ON(server.node, PIPELINES - 1 - i);
		ESTABLISH(&client);
	}
	for (uint32_t i = 0; i < PIPELINES; i++) {
		client.qp = pairs[i].near;
		server.qp = pairs[i].far;
		EXPECT_DATA_FLOWS(&client, &server);
	}
}

static void
device_connects_to_itself_across_pipelines(void **state)
{
	const struct setup setup = spread_setup(UROCE_QPT_RC, 1, 0);

	cm_open_peer(state, &setup);
	client.qp = QP_ON(client.node, 2);
	ESTABLISH(&client);
	EXPECT_DATA_FLOWS(&client, &server);
}

static void
id_joins_its_qp_on_another_pipeline_to_a_group(void **state)
{
	struct uroce_cm_destination group;

	open_sides(state, UROCE_QPT_UD, 2, 1);
	side_resolve(&client, ADDRESS("192.0.2.1", PORT));
	EXPECT_OK(uroce_cm_join(client.id, ADDRESS("239.1.2.3", 0), 0, &group));
	EXPECT_OK(uroce_enable_ud_qp(server.qp, group.qkey));
	server.node->ah = node_create_ah(server.node, &group.ah_attr);
	for (uint64_t id = 1; id <= 2; id++)
		POST_RECV(client.node, .id = id, .length = UROCE_GRH_SIZE);
	POST(server.node, SEND, .qpn = group.qp_num, .qkey = group.qkey);
	EXPECT_DONE(client.node, 1, RECV, .byte_len = UROCE_GRH_SIZE, .wc_flags = UROCE_WC_GRH);

	EXPECT_OK(uroce_cm_leave(client.id, ADDRESS("239.1.2.3", 0)));
	POST(server.node, SEND, .qpn = group.qp_num, .qkey = group.qkey);
	EXPECT_NO_COMPLETION(client.node);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		CM_TEST(connection_runs_and_ends_on_any_pipeline),
		CM_TEST(rejection_flushes_a_qp_on_another_pipeline),
		CM_TEST(any_two_lost_datagrams_are_made_up_for),
		CM_TEST(first_message_on_another_pipeline_stands_in_for_a_lost_rtu),
		CM_TEST(keepalive_spares_a_quiet_peer_and_finds_a_dead_one),
		CM_TEST(qp_may_be_destroyed_before_its_id),
		CM_TEST(destroying_an_id_stops_the_qps_at_both_ends),
		CM_TEST(one_listener_serves_qps_on_all_pipelines),
		CM_TEST(device_connects_to_itself_across_pipelines),
		CM_TEST(id_joins_its_qp_on_another_pipeline_to_a_group),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
