/* SPDX-License-Identifier: BSD-3-Clause */
/* What two applications agree on when they connect. */
#include "fixture/cm.h"

static void
expect_private_data(const struct side *side, uint32_t given, uint32_t room)
{
	assert_int_equal(side->event.private_data_len, room);
	for (uint32_t i = 0; i < room; i++)
		assert_int_equal(side->event.private_data[i], i < given ? pattern[i] : 0);
}

#define DATA(length) PARAM(.private_data = pattern, .private_data_len = (length))

static void
both_ends_learn_of_each_other(void **state)
{
	const struct setup setup = setup_of(UROCE_QPT_RC, true);
	struct uroce_cm_id_info near, far;

	cm_open_pair(state, &setup);
	server.qp = node_create_qp(server.node, NULL);
	side_call(&client, 1, NULL);
	EXPECT_STATE(&client, INIT);
	EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
	assert_ptr_equal(server.event.listen_id, server.listener);
	assert_ptr_equal(server.event.context, &server);
	assert_int_equal(server.event.peer.qp_num, uroce_qp_num(client.qp));
	assert_int_equal(server.event.srq, 1);
	EXPECT_OK(side_accept(&server, NULL));
	EXPECT_STATE(&server, RTS);
	EXPECT_EVENT(&client, ESTABLISHED, 0);
	assert_ptr_equal(client.event.id, client.id);
	assert_ptr_equal(client.event.context, &client);
	assert_int_equal(client.event.peer.qp_num, uroce_qp_num(server.qp));
	assert_int_equal(client.event.srq, 0);
	EXPECT_EVENT(&server, ESTABLISHED, 0);

	near = id_info(client.id);
	far = id_info(server.id);
	EXPECT_ADDRESS(&near.peer, "192.0.2.1", PORT);
	EXPECT_ADDRESS(&far.local, "192.0.2.1", PORT);
	EXPECT_ADDRESS(&near.local, "192.0.2.2", port_of(&far.peer));
	EXPECT_ADDRESS(&far.peer, "192.0.2.2", port_of(&near.local));
}

static void
connected_types_carry_data_in_both_families(void **state)
{
	for (enum uroce_qp_type type = UROCE_QPT_RC; type <= UROCE_QPT_UC; type++)
		FOR_EACH_FAMILY(family) {
			const struct uroce_gid gid = host_gid(family, 1);
			struct setup setup = setup_of(type, false);

			setup.has_ipv6 = true;
			cm_open_pair(state, &setup);
			side_resolve(&client, ADDRESS(gid_format(&gid).text, PORT));
			EXPECT_OK(uroce_cm_connect(client.id, NULL));
			EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
			EXPECT_OK(side_accept(&server, NULL));
			EXPECT_EVENT(&client, ESTABLISHED, 0);
			EXPECT_EVENT(&server, ESTABLISHED, 0);
			assert_int_equal(id_info(client.id).gid_index, family);
			assert_int_equal(id_info(server.id).gid_index, family);
			EXPECT_DATA_FLOWS(&client, &server);
			EXPECT_OK(uroce_cm_disconnect(server.id));
			EXPECT_EVENT(&client, DISCONNECTED, 0);
		}
}

static void
connect_need_not_wait_for_the_address(void **state)
{
	cm_open_pair(state, NULL);
	EXPECT_OK(uroce_cm_attach_qp(side_create_id(&client), client.qp));
	EXPECT_OK(uroce_cm_resolve(client.id, ADDRESS("192.0.2.1", PORT), 0));
	EXPECT_OK(uroce_cm_connect(client.id, NULL));
	assert_true(AWAIT_EVENT(&server, CONNECT_REQUEST, 0) < 100 * MS);
	EXPECT_OK(side_accept(&server, NULL));
	EXPECT_EVENT(&client, ADDR_RESOLVED, 0);
	EXPECT_EVENT(&client, ESTABLISHED, 0);
}

static void
slow_server_may_take_a_minute(void **state)
{
	cm_open_pair(state, NULL);
	side_call(&client, 1, NULL);
	EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
	assert_false(side_poll(&client, 60 * SECOND));
	EXPECT_OK(side_accept(&server, NULL));
	EXPECT_EVENT(&client, ESTABLISHED, 0);
	EXPECT_EVENT(&server, ESTABLISHED, 0);
}

static void
device_connects_to_itself(void **state)
{
	struct peer *peer = cm_open_peer(state, NULL);

	ESTABLISH(&client);
	EXPECT_DATA_FLOWS(&client, &server);
	EXPECT_OK(uroce_cm_disconnect(client.id));
	EXPECT_EVENT(&server, DISCONNECTED, 0);
	EXPECT_EVENT(&client, DISCONNECTED, 0);
	EXPECT_REST(peer->world);
	EXPECT_SILENCE(peer);
}

static void
private_data_arrives_up_to_each_limit(void **state)
{
	static const struct {
		enum uroce_qp_type type;
		uint32_t connect, accept, reject;
	} limits[] = { { UROCE_QPT_RC, 56, 196, 148 }, { UROCE_QPT_UD, 180, 136, 136 } };

	for (size_t i = 0; i < 2 * RTE_DIM(limits); i++) {
		const struct setup setup = setup_of(limits[i / 2].type, false);
		const uint32_t connect = limits[i / 2].connect, accept = limits[i / 2].accept,
			       reject = limits[i / 2].reject, spare = i % 2 * 9;

		cm_open_pair(state, &setup);
		side_resolve(&client, ADDRESS("192.0.2.1", PORT));
		EXPECT_REFUSAL(uroce_cm_connect(client.id, DATA(connect + 1)), EINVAL, "private");
		EXPECT_OK(uroce_cm_connect(client.id, DATA(connect - spare)));
		EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
		expect_private_data(&server, connect - spare, connect);
		EXPECT_REFUSAL(side_accept(&server, DATA(accept + 1)), EINVAL, "private");
		EXPECT_OK(uroce_cm_accept(server.id, DATA(accept - spare)));
		EXPECT_EVENT(&client, ESTABLISHED, 0);
		expect_private_data(&client, accept - spare, accept);

		cm_open_pair(state, &setup);
		side_call(&client, 1, NULL);
		EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
		EXPECT_REFUSAL(uroce_cm_reject(server.id, pattern, reject + 1), EINVAL, "private");
		EXPECT_OK(uroce_cm_reject(server.id, pattern, reject - spare));
		assert_true(side_poll(&client, 0));
		expect_private_data(&client, reject - spare, reject);
	}
}

#define DEPTHS(serves, wants) \
	PARAM(.mask = UROCE_CONN_DEPTHS, .responder_resources = (serves), \
	      .initiator_depth = (wants))

static void
neither_end_reads_deeper_than_the_other_serves(void **state)
{
	const struct {
		const struct uroce_conn_param *connect, *accept;
		uint8_t client_reads, server_reads;
	} cases[] = {
		{ NULL, NULL, 32, 32 },
		{ DEPTHS(3, 5), NULL, 5, 3 },
		{ DEPTHS(3, 5), DEPTHS(2, 1), 2, 1 },
		{ DEPTHS(3, 5), DEPTHS(9, 9), 5, 3 },
		{ DEPTHS(128, 0), NULL, 0, 128 },
		{ NULL, DEPTHS(0, 0), 0, 0 },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		const struct uroce_conn_param *asked = cases[i].connect;

		cm_open_pair(state, NULL);
		side_call(&client, 1, asked);
		EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
		assert_int_equal(server.event.responder_resources,
				 asked ? asked->initiator_depth : 32);
		assert_int_equal(server.event.initiator_depth,
				 asked ? asked->responder_resources : 32);
		EXPECT_OK(side_accept(&server, cases[i].accept));
		EXPECT_EVENT(&client, ESTABLISHED, 0);
		assert_int_equal(client.event.responder_resources, cases[i].server_reads);
		assert_int_equal(side_qp_attr(&client).max_rd_atomic, cases[i].client_reads);
		assert_int_equal(side_qp_attr(&server).max_rd_atomic, cases[i].server_reads);
		assert_true(side_qp_attr(&server).max_dest_rd_atomic >= cases[i].client_reads);
		assert_true(side_qp_attr(&client).max_dest_rd_atomic >= cases[i].server_reads);
	}
}

static void
remote_operations_work_both_ways(void **state)
{
	struct side *const sides[] = { &client, &server };

	cm_open_pair(state, NULL);
	ESTABLISH(&client);
	for (int i = 0; i < 2; i++) {
		struct node *near = sides[i]->node, *far = sides[!i]->node;

		near->remote_out = va_of(far->out);
		near->remote_in = va_of(far->in);
		near->remote_key = far->rkey;
		POST(near, RDMA_WRITE, .id = 1, .length = 9000);
		POST(near, RDMA_READ, .id = 2, .length = 9000);
		POST(near, ATOMIC_FETCH_AND_ADD, .id = 3);
		EXPECT_DONE(near, 1, RDMA_WRITE);
		EXPECT_DONE(near, 2, RDMA_READ, .byte_len = 9000);
		EXPECT_DONE(near, 3, FETCH_ADD, .byte_len = 8);
	}
}

#define RETRIES(count, rnr_count) \
	PARAM(.mask = UROCE_CONN_RETRIES, .retry_count = (count), .rnr_retry_count = (rnr_count))

static void
retries_and_markings_reach_the_right_qp(void **state)
{
	cm_open_pair(state, NULL);
	client.attr.traffic_class = 0x68;
	client.attr.ack_timeout = 12;
	side_call(&client, 1, RETRIES(3, 2));
	EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
	assert_int_equal(server.event.retry_count, 3);
	assert_int_equal(server.event.rnr_retry_count, 2);
	EXPECT_OK(side_accept(&server, RETRIES(6, 5)));
	EXPECT_EVENT(&client, ESTABLISHED, 0);
	assert_int_equal(side_qp_attr(&server).rnr_retry, 2);
	assert_int_equal(side_qp_attr(&client).rnr_retry, 5);
	for (int i = 0; i < 2; i++) {
		const struct uroce_qp_attr attr = side_qp_attr(i ? &server : &client);

		assert_int_equal(attr.retry_cnt, 3);
		assert_int_equal(attr.timeout, 12);
		assert_int_equal(attr.ah_attr.traffic_class, 0x68);
	}
}

static void
ends_that_differ_settle_on_the_smaller_mtu(void **state)
{
	static const struct {
		uint32_t server, client;
		enum uroce_mtu path;
	} cases[] = {
		{ 4200, 4200, UROCE_MTU_4096 },
		{ 4200, 1500, UROCE_MTU_1024 },
		{ 1500, 4200, UROCE_MTU_1024 },
		{ 400, 9000, UROCE_MTU_256 },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		struct setup setup = default_setup;
		struct world *world;
		uint64_t start_ns;

		cm_close(state);
		world = world_open(state, 0);
		setup.link.ip_mtu = cases[i].server;
		side_open(&server, node_add(world, &setup));
		setup.link.ip_mtu = cases[i].client;
		side_open(&client, node_add(world, &setup));
		side_listen(&server, ADDRESS("0.0.0.0", PORT), 0);
		start_ns = world_now_ns(world);
		ESTABLISH(&client);
		assert_true(world_now_ns(world) - start_ns < 100 * MS);
		assert_int_equal(side_qp_attr(&client).path_mtu, cases[i].path);
		assert_int_equal(side_qp_attr(&server).path_mtu, cases[i].path);
		EXPECT_DATA_FLOWS(&client, &server);
	}
}

static void
climb_by_hand(struct side *side, enum uroce_qp_state from, enum uroce_qp_state to)
{
	for (enum uroce_qp_state step = from; step <= to; step++) {
		struct uroce_qp_attr attr = { .qp_state = step };
		unsigned int mask;

		EXPECT_OK(uroce_cm_qp_attr(side->id, &attr, &mask));
		EXPECT_OK(uroce_modify_qp(side->node->qp, &attr, mask));
	}
}

static void
applications_may_drive_their_qps_themselves(void **state)
{
	for (enum uroce_qp_type type = UROCE_QPT_RC; type <= UROCE_QPT_UC; type++) {
		const struct setup setup = setup_of(type, false);
		struct uroce_qp_attr early = { .qp_state = UROCE_QPS_RTR };
		unsigned int mask;

		cm_open_pair(state, &setup);
		client.qp = NULL;
		side_call(&client, 1, PARAM(.qp_num = uroce_qp_num(client.node->qp), .srq = 1));
		climb_by_hand(&client, UROCE_QPS_INIT, UROCE_QPS_INIT);
		assert_int_equal(uroce_cm_qp_attr(client.id, &early, &mask), -EINVAL);
		EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
		assert_int_equal(server.event.srq, 1);
		climb_by_hand(&server, UROCE_QPS_INIT, UROCE_QPS_RTS);
		EXPECT_OK(uroce_cm_accept(server.id, PARAM(.qp_num = uroce_qp_num(server.qp))));
		EXPECT_EVENT(&client, CONNECT_RESPONSE, 0);
		climb_by_hand(&client, UROCE_QPS_RTR, UROCE_QPS_RTS);
		EXPECT_NO_EVENT(&server);
		EXPECT_OK(uroce_cm_establish(client.id));
		EXPECT_EVENT(&server, ESTABLISHED, 0);
		EXPECT_NO_EVENT(&client);
		assert_int_equal(uroce_cm_establish(client.id), -EISCONN);
		assert_int_equal(uroce_cm_establish(server.id), -EISCONN);
		client.qp = client.node->qp;
		EXPECT_DATA_FLOWS(&client, &server);

		EXPECT_OK(uroce_cm_disconnect(client.id));
		EXPECT_EVENT(&server, DISCONNECTED, 0);
		EXPECT_STATE(&client, RTS);
		assert_int_equal(uroce_cm_establish(server.id), -ECONNRESET);
	}
}

static void
lookup_gives_all_that_a_datagram_needs(void **state)
{
	const struct setup setup = setup_of(UROCE_QPT_UD, false);
	const struct uroce_cm_destination *to = &client.event.peer;

	cm_open_pair(state, &setup);
	server.qp = node_create_qp(server.node, &setup.init);
	ESTABLISH(&client);
	EXPECT_NO_EVENT(&server);
	POST_RECV(server.node, .id = 1, .qp = server.qp, .length = 140);
	POST(client.node, SEND, .length = 100, .ah = node_create_ah(client.node, &to->ah_attr),
	     .qpn = to->qp_num, .qkey = to->qkey);
	EXPECT_DONE(server.node, 1, RECV, .byte_len = 140, .wc_flags = UROCE_WC_GRH);
}

static void
listener_of_another_type_rejects(void **state)
{
	const struct setup uc = setup_of(UROCE_QPT_UC, false);

	cm_open_pair(state, NULL);
	client.attr.qp_type = UROCE_QPT_UC;
	client.qp = node_create_qp(client.node, &uc.init);
	side_call(&client, 1, NULL);
	EXPECT_EVENT(&client, REJECTED, UROCE_CM_REJ_INVALID_TRANSPORT_TYPE);
	EXPECT_NO_EVENT(&server);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		CM_TEST(both_ends_learn_of_each_other),
		CM_TEST(connected_types_carry_data_in_both_families),
		CM_TEST(connect_need_not_wait_for_the_address),
		CM_TEST(slow_server_may_take_a_minute),
		CM_TEST(device_connects_to_itself),
		CM_TEST(private_data_arrives_up_to_each_limit),
		CM_TEST(neither_end_reads_deeper_than_the_other_serves),
		CM_TEST(remote_operations_work_both_ways),
		CM_TEST(retries_and_markings_reach_the_right_qp),
		CM_TEST(ends_that_differ_settle_on_the_smaller_mtu),
		CM_TEST(applications_may_drive_their_qps_themselves),
		CM_TEST(lookup_gives_all_that_a_datagram_needs),
		CM_TEST(listener_of_another_type_rejects),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
