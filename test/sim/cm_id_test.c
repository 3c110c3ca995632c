/* SPDX-License-Identifier: BSD-3-Clause */
/* Ids and channels as objects: addresses, ports, groups, events, and calls that are refused. */
#include "fixture/cm.h"

static struct world *
open_dual_stack(void **state, enum uroce_qp_type type)
{
	struct setup setup = setup_of(type, false);

	setup.has_ipv6 = true;
	return cm_open_pair(state, &setup);
}

static int
bind_new(const char *text, uint16_t port)
{
	return uroce_cm_bind(side_create_id(&server), ADDRESS(text, port));
}

static void
port_is_taken_where_addresses_overlap(void **state)
{
	static const char *const texts[] = { "::", "0.0.0.0", "192.0.2.1", "2001:db8::1" };
	static const bool clashes[4][4] = {
		{ 1, 1, 1, 1 }, { 1, 1, 1, 0 }, { 1, 1, 1, 0 }, { 1, 0, 0, 1 }
	};

	open_dual_stack(state, UROCE_QPT_RC);
	for (int i = 0; i < 16; i++) {
		EXPECT_OK(bind_new(texts[i / 4], 100 + i));
		assert_int_equal(bind_new(texts[i % 4], 100 + i),
				 clashes[i / 4][i % 4] ? -EADDRINUSE : 0);
	}
	server.attr.flags = UROCE_CM_IPV6_ONLY;
	EXPECT_OK(bind_new("::", 99));
	EXPECT_OK(bind_new("0.0.0.0", 99));
}

static void
ud_has_a_port_space_of_its_own(void **state)
{
	cm_open_pair(state, NULL);
	server.attr.qp_type = UROCE_QPT_UC;
	EXPECT_REFUSAL(bind_new("192.0.2.1", PORT), EADDRINUSE, "4420");
	client.attr.qp_type = server.attr.qp_type = UROCE_QPT_UD;
	client.qp = NULL;
	side_call(&client, 1, NULL);
	EXPECT_EVENT(&client, REJECTED, UROCE_CM_REJ_INVALID_SERVICE_ID);
	EXPECT_OK(bind_new("192.0.2.1", PORT));
}

static void
bind_takes_one_address_of_the_device(void **state)
{
	const struct sockaddr_storage local = { .ss_family = AF_UNIX };
	struct uroce_cm_id_info first, second;

	cm_open_pair(state, NULL);
	EXPECT_REFUSAL(bind_new("192.0.2.2", 1), EADDRNOTAVAIL, "192.0.2.2");
	assert_int_equal(uroce_cm_bind(server.id, (const void *)&local), -EAFNOSUPPORT);
	assert_int_equal(id_info(server.id).local.ss_family, AF_UNSPEC);
	EXPECT_OK(uroce_cm_bind(server.id, ADDRESS("192.0.2.1", 0)));
	assert_int_equal(uroce_cm_bind(server.id, ADDRESS("192.0.2.1", 2)), -EINVAL);
	first = id_info(server.id);
	EXPECT_OK(bind_new("0.0.0.0", 0));
	second = id_info(server.id);
	assert_true(port_of(&first.local) && port_of(&first.local) != port_of(&second.local));
	EXPECT_ADDRESS(&second.local, "0.0.0.0", port_of(&second.local));
	assert_int_equal(bind_new("192.0.2.1", port_of(&second.local)), -EADDRINUSE);
}

static void
listener_hears_only_its_own_addresses(void **state)
{
	static const struct {
		const char *local;
		uint32_t flags;
		bool hears[2];
	} cases[] = {
		{ "::", 0, { true, true } },
		{ "::", UROCE_CM_IPV6_ONLY, { false, true } },
		{ "0.0.0.0", 0, { true, false } },
		{ "192.0.2.1", 0, { true, false } },
		{ "2001:db8::1", 0, { false, true } },
		{ "::ffff:192.0.2.1", 0, { true, false } },
	};

	open_dual_stack(state, UROCE_QPT_RC);
	client.qp = NULL;
	for (size_t i = 0; i < 2 * RTE_DIM(cases); i++) {
		server.attr.flags = cases[i / 2].flags;
		side_listen(&server, ADDRESS(cases[i / 2].local, PORT), 0);
		side_resolve(&client, ADDRESS(i % 2 ? "2001:db8::1" : "192.0.2.1", PORT));
		EXPECT_OK(uroce_cm_connect(client.id, PARAM(.qp_num = 100 + i)));
		if (cases[i / 2].hears[i % 2])
			EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
		else
			EXPECT_EVENT(&client, REJECTED, UROCE_CM_REJ_INVALID_SERVICE_ID);
	}
}

static void
connection_outlives_its_listener_and_frees_the_port(void **state)
{
	cm_open_pair(state, NULL);
	ESTABLISH(&client);
	side_listen(&server, ADDRESS("::", PORT), 0);
	EXPECT_DATA_FLOWS(&client, &server);
}

static void
bound_client_calls_from_its_port(void **state)
{
	struct uroce_cm_id_info info;

	open_dual_stack(state, UROCE_QPT_RC);
	EXPECT_OK(uroce_cm_bind(side_create_id(&client), ADDRESS("192.0.2.2", 777)));
	assert_true(uroce_cm_resolve(client.id, ADDRESS("2001:db8::1", PORT), 0) < 0);
	EXPECT_OK(uroce_cm_resolve(client.id, ADDRESS("192.0.2.1", PORT), 0));
	EXPECT_OK(uroce_cm_connect(client.id, PARAM(.qp_num = 77)));
	AWAIT_EVENT(&server, CONNECT_REQUEST, 0);
	info = id_info(server.id);
	EXPECT_ADDRESS(&info.peer, "192.0.2.2", 777);
}

static void
call_twice(void)
{
	client.qp = NULL;
	side_call(&client, 1, PARAM(.qp_num = 77));
	side_call(&client, 1, PARAM(.qp_num = 78));
	world_settle(client.node->world);
}

static void
descriptor_is_readable_while_an_event_waits(void **state)
{
	int fd;

	cm_open_pair(state, NULL);
	fd = uroce_cm_channel_fd(server.attr.channel);
	for (int is_withdrawn = 0; is_withdrawn <= 1; is_withdrawn++) {
		assert_false(is_readable(fd));
		EXPECT_REST(server.node->world);
		call_twice();
		EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
		assert_true(is_readable(fd));
		if (is_withdrawn)
			side_destroy_id(&server, server.listener);
		else
			EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
	}
	assert_false(is_readable(fd));
	EXPECT_EVENT(&client, REJECTED, UROCE_CM_REJ_CONSUMER);
	assert_ptr_equal(client.event.id, client.id);
	EXPECT_NO_EVENT(&client);
}

static void
waiting_events_move_with_their_id(void **state)
{
	struct uroce_cm_id_attr attr = { .size = sizeof(attr) };

	cm_open_pair(state, NULL);
	side_open(&bystander, server.node);
	call_twice();
	EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
	EXPECT_OK(uroce_modify_cm_id(server.listener, &bystander.attr));
	assert_false(is_readable(uroce_cm_channel_fd(server.attr.channel)));
	assert_true(is_readable(uroce_cm_channel_fd(bystander.attr.channel)));
	EXPECT_EVENT(&bystander, CONNECT_REQUEST, 0);
	assert_ptr_equal(bystander.event.context, &bystander);
	EXPECT_OK(uroce_query_cm_id(bystander.id, &attr, NULL));
	assert_ptr_equal(attr.channel, bystander.attr.channel);

	EXPECT_REFUSAL(uroce_destroy_cm_channel(server.attr.channel), EBUSY, "id");
	side_close(&client);
	EXPECT_EVENT(&server, REJECTED, UROCE_CM_REJ_TIMEOUT);
	EXPECT_EVENT(&bystander, REJECTED, UROCE_CM_REJ_TIMEOUT);
}

static void
expect_only_these_calls(struct uroce_cm_id *id, const char *allowed)
{
#define REFUSED_UNLESS(letter, call) \
	if (!strchr(allowed, letter)) \
	CHECK((call) == -EINVAL, "%s was not refused where only \"%s\" may be", #call, allowed)
	REFUSED_UNLESS('b', uroce_cm_bind(id, ADDRESS("0.0.0.0", 0)));
	REFUSED_UNLESS('l', uroce_cm_listen(id, 0));
	REFUSED_UNLESS('r', uroce_cm_resolve(id, ADDRESS("192.0.2.1", PORT), 0));
	REFUSED_UNLESS('c', uroce_cm_connect(id, PARAM(.qp_num = 77)));
	REFUSED_UNLESS('a', uroce_cm_accept(id, PARAM(.qp_num = 77)));
	REFUSED_UNLESS('a', uroce_cm_reject(id, NULL, 0));
	REFUSED_UNLESS('d', uroce_cm_disconnect(id));
	REFUSED_UNLESS('e', uroce_cm_establish(id));
#undef REFUSED_UNLESS
}

static void
calls_in_a_wrong_state_change_nothing(void **state)
{
	cm_open_pair(state, NULL);
	STEP(expect_only_these_calls(side_create_id(&client), "br"));
	STEP(expect_only_these_calls(server.listener, "l"));
	side_resolve(&client, ADDRESS("192.0.2.1", PORT));
	STEP(expect_only_these_calls(client.id, "c"));
	EXPECT_OK(uroce_cm_connect(client.id, NULL));
	STEP(expect_only_these_calls(client.id, ""));
	EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
	STEP(expect_only_these_calls(server.id, "a"));
	EXPECT_OK(side_accept(&server, NULL));
	STEP(expect_only_these_calls(server.id, "de"));
	EXPECT_EVENT(&client, ESTABLISHED, 0);
	EXPECT_EVENT(&server, ESTABLISHED, 0);
	STEP(expect_only_these_calls(client.id, "de"));
	STEP(expect_only_these_calls(server.id, "de"));
	EXPECT_DATA_FLOWS(&client, &server);
}

static void
wrong_attributes_are_refused(void **state)
{
	struct uroce_cm_id_attr attrs[7];

	cm_open_pair(state, NULL);
	for (size_t i = 0; i < RTE_DIM(attrs); i++)
		attrs[i] = server.attr;
	attrs[0].size = 0;
	attrs[1].channel = NULL;
	attrs[2].flags = 1 << 9;
	attrs[3].keepalive_ms = 99;
	attrs[4].ack_timeout = 32;
	attrs[5].reserved[5] = 1;
	attrs[6].qp_type = UROCE_QPT_XRC_SEND;
	for (size_t i = 0; i < RTE_DIM(attrs); i++) {
		assert_null(uroce_create_cm_id(server.node->device, &attrs[i]));
		assert_true(errno == EINVAL || errno == EOPNOTSUPP);
		assert_true(uroce_modify_cm_id(server.listener, &attrs[i]) < 0);
	}
	attrs[6].qp_type = UROCE_QPT_UC;
	assert_int_equal(uroce_modify_cm_id(server.listener, &attrs[6]), -EINVAL);
	EXPECT_OK(bind_new("0.0.0.0", 0));
	EXPECT_REFUSAL(uroce_cm_listen(server.id, 65537), EINVAL, "backlog");
	assert_int_equal(uroce_query_cm_id(server.id, &attrs[0], NULL), -EINVAL);
	assert_int_equal(uroce_get_cm_event(server.attr.channel, 0, &(struct uroce_cm_event){ 0 }),
			 -EINVAL);
}

static void
wrong_parameters_are_refused(void **state)
{
	const struct uroce_conn_param *const params[] = {
		NULL,
		&(struct uroce_conn_param){ .qp_num = 77 },
		PARAM(.qp_num = 1 << 24),
		PARAM(.qp_num = 77, .mask = 1 << 9),
		PARAM(.qp_num = 77, .private_data_len = 1),
		PARAM(.qp_num = 77, .mask = UROCE_CONN_RETRIES, .retry_count = 8),
		PARAM(.qp_num = 77, .mask = UROCE_CONN_RETRIES, .rnr_retry_count = 8),
	};

	cm_open_pair(state, NULL);
	call_twice();
	side_resolve(&client, ADDRESS("192.0.2.1", PORT));
	EXPECT_EVENT(&server, CONNECT_REQUEST, 0);
	for (size_t i = 0; i < RTE_DIM(params); i++) {
		CHECK(uroce_cm_connect(client.id, params[i]) == -EINVAL, "connect took %zu", i);
		CHECK(uroce_cm_accept(server.id, params[i]) == -EINVAL, "accept took %zu", i);
	}
	side_resolve(&client, ADDRESS("239.0.0.1", PORT));
	EXPECT_REFUSAL(uroce_cm_connect(client.id, PARAM(.qp_num = 77)), EINVAL, "group");
}

static void
qp_must_fit_its_id(void **state)
{
	const struct setup uc = setup_of(UROCE_QPT_UC, false);

	cm_open_pair(state, NULL);
	side_create_id(&client);
	EXPECT_REFUSAL(uroce_cm_attach_qp(client.id, server.qp), EINVAL, "device");
	EXPECT_REFUSAL(uroce_cm_attach_qp(client.id, node_create_qp(client.node, &uc.init)), EINVAL,
		       "type");
	EXPECT_OK(uroce_cm_attach_qp(client.id, client.qp));
	assert_int_equal(uroce_cm_attach_qp(client.id, node_create_qp(client.node, NULL)), -EINVAL);
	assert_int_equal(uroce_cm_attach_qp(side_create_id(&client), client.qp), -EINVAL);
	EXPECT_STATE(&client, INIT);
}

static bool
group_reaches_the_server(const struct uroce_cm_destination *group)
{
	struct uroce_wc wc;

	POST_RECV(server.node, .length = 48);
	POST(client.node, SEND, .length = 8, .ah = node_create_ah(client.node, &group->ah_attr),
	     .qpn = group->qp_num, .qkey = group->qkey);
	EXPECT_DONE(client.node, 0, SEND);
	return uroce_poll_cq(server.node->cq, 1, &wc) == 1 && wc.status == UROCE_WC_SUCCESS;
}

static void
member_hears_its_group_until_it_leaves_or_ends(void **state)
{
	FOR_EACH_FAMILY(family) {
		const struct sockaddr *group = ADDRESS(family ? "ff0e::1:2" : "239.1.2.3", 0);
		struct uroce_cm_destination to;

		open_dual_stack(state, UROCE_QPT_UD);
		EXPECT_OK(uroce_cm_attach_qp(side_create_id(&server), server.qp));
		EXPECT_OK(uroce_cm_attach_qp(side_create_id(&client), client.qp));
		POST_RECV(client.node, .id = 9, .length = 48);
		EXPECT_OK(uroce_cm_join(client.id, group, UROCE_CM_JOIN_SEND_ONLY, &to));
		assert_int_equal(to.qp_num, 0xffffff);
		assert_false(group_reaches_the_server(&to));
		EXPECT_OK(uroce_cm_join(server.id, group, 0, &to));
		assert_int_equal(uroce_cm_join(server.id, group, 0, &to), -EADDRINUSE);
		assert_true(group_reaches_the_server(&to));
		EXPECT_OK(uroce_cm_leave(server.id, group));
		assert_int_equal(uroce_cm_leave(server.id, group), -EADDRNOTAVAIL);
		assert_false(group_reaches_the_server(&to));
		EXPECT_OK(uroce_cm_join(server.id, group, 0, &to));
		side_destroy_id(&server, server.id);
		assert_false(group_reaches_the_server(&to));
	}
}

static void
qp_leaves_its_groups_when_its_tie_ends(void **state)
{
	const struct setup setup = setup_of(UROCE_QPT_UD, false);
	struct uroce_cm_destination to;

	for (int is_reset = 0; is_reset <= 1; is_reset++) {
		cm_open_pair(state, &setup);
		EXPECT_OK(uroce_cm_attach_qp(side_create_id(&server), server.qp));
		EXPECT_OK(uroce_cm_join(server.id, ADDRESS("239.1.2.3", 0), 0, &to));
		if (is_reset) {
			EXPECT_OK(qp_move(server.qp, UROCE_QPS_RESET));
		} else {
			EXPECT_OK(node_destroy_qp(server.node, server.qp));
			server.qp = server.node->qp = node_create_qp(server.node, &setup.init);
		}
		EXPECT_OK(uroce_cm_leave(server.id, ADDRESS("239.1.2.3", 0)));
		EXPECT_OK(uroce_cm_attach_qp(server.id, server.qp));
		EXPECT_OK(uroce_cm_attach_qp(side_create_id(&client), client.qp));
		assert_false(group_reaches_the_server(&to));
		EXPECT_REST(server.node->world);
	}
}

static void
only_ud_ids_join_and_only_groups(void **state)
{
	struct uroce_cm_destination to;

	cm_open_pair(state, NULL);
	EXPECT_REFUSAL(uroce_cm_join(side_create_id(&client), ADDRESS("239.1.2.3", 0), 0, &to),
		       EINVAL, "UD");
	client.attr.qp_type = UROCE_QPT_UD;
	side_create_id(&client);
	assert_int_equal(uroce_cm_join(client.id, ADDRESS("192.0.2.1", 0), 0, &to), -EINVAL);
	assert_int_equal(uroce_cm_join(client.id, ADDRESS("239.1.2.3", 0), 2, &to), -EINVAL);
	assert_int_equal(uroce_cm_join(client.id, ADDRESS("ff0e::1", 0), 0, &to), -EADDRNOTAVAIL);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		CM_TEST(port_is_taken_where_addresses_overlap),
		CM_TEST(ud_has_a_port_space_of_its_own),
		CM_TEST(bind_takes_one_address_of_the_device),
		CM_TEST(listener_hears_only_its_own_addresses),
		CM_TEST(connection_outlives_its_listener_and_frees_the_port),
		CM_TEST(bound_client_calls_from_its_port),
		CM_TEST(descriptor_is_readable_while_an_event_waits),
		CM_TEST(waiting_events_move_with_their_id),
		CM_TEST(calls_in_a_wrong_state_change_nothing),
		CM_TEST(wrong_attributes_are_refused),
		CM_TEST(wrong_parameters_are_refused),
		CM_TEST(qp_must_fit_its_id),
		CM_TEST(member_hears_its_group_until_it_leaves_or_ends),
		CM_TEST(qp_leaves_its_groups_when_its_tie_ends),
		CM_TEST(only_ud_ids_join_and_only_groups),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
