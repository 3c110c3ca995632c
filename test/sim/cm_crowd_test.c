/* SPDX-License-Identifier: BSD-3-Clause */
/* Many connections at once, from one thread and from several. */
#include "fixture/cm.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
	CROWD = 3000,
	QUEUERS = 160,
	CALLERS = 3,
	CALLS = 150,
	PATIENCE_SECONDS = 60,
	STEP_US = 200,
};

/* cmocka's checks work on the main thread alone. */
#define REQUIRE(condition) require(condition, #condition, __LINE__)

static void
require(bool holds, const char *text, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: %s (%s)\n", __FILE__, line, text, uroce_last_error());
	abort();
}

static atomic_uint established, disconnected, callers_done;

/* The id's context becomes its QP. */
static void
equip(struct uroce_cm_id *id, const struct node *node, struct uroce_cm_id_attr attr)
{
	const struct uroce_qp_init_attr init = {
		.size = sizeof(init),
		.qp_type = UROCE_QPT_RC,
		.send_cq = node->cq,
		.recv_cq = node->cq,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};

	attr.context = uroce_create_qp(node->pd, &init);
	REQUIRE(id && attr.context && !uroce_modify_cm_id(id, &attr));
	REQUIRE(!uroce_cm_attach_qp(id, attr.context));
}

static struct uroce_cm_id *
dial(const struct uroce_cm_id_attr *attr)
{
	struct uroce_cm_id *id = uroce_create_cm_id(client.node->device, attr);

	equip(id, client.node, *attr);
	REQUIRE(!uroce_cm_resolve(id, ADDRESS("192.0.2.1", PORT), 0));
	REQUIRE(!uroce_cm_connect(id, NULL));
	return id;
}

/* Handles one event, and returns its type or -1. A request moves to the channel of `side`. */
static int
handle(struct uroce_cm_channel *channel, const struct side *side, int timeout_ms)
{
	struct uroce_cm_event event = { .size = sizeof(event) };

	if (uroce_get_cm_event(channel, timeout_ms, &event))
		return -1;
	REQUIRE(!event.status);
	if (event.event == UROCE_CM_EVENT_CONNECT_REQUEST) {
		equip(event.id, side->node, side->attr);
		REQUIRE(!uroce_cm_accept(event.id, NULL));
	} else if (event.event == UROCE_CM_EVENT_ESTABLISHED) {
		established++;
	} else if (event.event == UROCE_CM_EVENT_DISCONNECTED) {
		REQUIRE(state_of(event.context) == UROCE_QPS_ERR);
		REQUIRE(!uroce_destroy_qp(event.context) && !uroce_destroy_cm_id(event.id));
		disconnected++;
	} else {
		REQUIRE(event.event == UROCE_CM_EVENT_ADDR_RESOLVED);
	}
	return (int)event.event;
}

static void
run_until(struct world *world, const atomic_uint *count, unsigned int goal)
{
	const uint64_t end_ns = world_now_ns(world) + 15 * SECOND;

	while (*count < goal) {
		assert_true(world_now_ns(world) < end_ns);
		world_run(world, 10 * MS);
		while (handle(server.attr.channel, &server, 0) >= 0 ||
		       handle(client.attr.channel, &client, 0) >= 0)
			;
	}
}

static void
thousands_connect_at_once_and_stay(void **state)
{
	static struct uroce_cm_id *ids[CROWD];
	struct world *world = cm_open_pair(state, NULL);

	established = disconnected = 0;
	for (int i = 0; i < CROWD; i++)
		ids[i] = dial(&client.attr);
	run_until(world, &established, 2 * CROWD);
	world_run(world, 25 * SECOND);
	EXPECT_NO_EVENT(&server);
	EXPECT_NO_EVENT(&client);
	for (int i = 0; i < CROWD; i++)
		EXPECT_OK(uroce_cm_disconnect(ids[i]));
	run_until(world, &disconnected, 2 * CROWD);
	EXPECT_REST(world);
}

static void
crowd_gets_through_a_short_backlog_in_the_end(void **state)
{
	static struct uroce_cm_id *ids[QUEUERS];
	struct world *world = cm_open_pair(state, NULL);

	side_listen(&server, ADDRESS("::", PORT), QUEUERS / 8);
	established = disconnected = 0;
	for (int i = 0; i < QUEUERS; i++)
		ids[i] = dial(&client.attr);
	run_until(world, &established, 2 * QUEUERS);
	assert_true(node_counter(server.node, "drop_cm_backlog") >= QUEUERS - QUEUERS / 8);
	for (int i = 0; i < QUEUERS; i++)
		EXPECT_OK(uroce_cm_disconnect(ids[i]));
	run_until(world, &disconnected, 2 * QUEUERS);
}

static void *
call_repeatedly(void *argument)
{
	struct uroce_cm_id_attr attr = client.attr;

	attr.channel = uroce_create_cm_channel();
	for (int i = 0; i < CALLS; i++) {
		struct uroce_cm_id *id = dial(&attr);

		REQUIRE(handle(attr.channel, &client, -1) == UROCE_CM_EVENT_ADDR_RESOLVED);
		REQUIRE(handle(attr.channel, &client, -1) == UROCE_CM_EVENT_ESTABLISHED);
		REQUIRE(!uroce_cm_disconnect(id));
		REQUIRE(handle(attr.channel, &client, -1) == UROCE_CM_EVENT_DISCONNECTED);
	}
	REQUIRE(!uroce_destroy_cm_channel(attr.channel));
	callers_done++;
	return argument;
}

static bool
is_over(void)
{
	return callers_done == CALLERS && disconnected == 2 * CALLERS * CALLS;
}

/* Each server takes requests from the common channel, and moves them to its own. */
static void *
serve(void *argument)
{
	struct side own = { .node = server.node, .attr = server.attr };

	own.attr.channel = uroce_create_cm_channel();
	while (!is_over())
		if (handle(own.attr.channel, &own, 0) < 0)
			handle(server.attr.channel, &own, 1);
	REQUIRE(!uroce_destroy_cm_channel(own.attr.channel));
	return argument;
}

static void
many_threads_connect_on_assisted_devices(void **state)
{
	struct setup setup = default_setup;
	const time_t start = time(NULL);
	pthread_t threads[CALLERS + 2];
	struct world *world;

	setup.mode = UROCE_MODE_ASSISTED;
	world = cm_open_pair(state, &setup);
	established = disconnected = 0;
	for (size_t i = 0; i < RTE_DIM(threads); i++)
		REQUIRE(!pthread_create(&threads[i], NULL, i < CALLERS ? call_repeatedly : serve,
					NULL));
	while (!is_over()) {
		REQUIRE(time(NULL) - start < PATIENCE_SECONDS);
		usleep(STEP_US);
		sim_wire_advance(world->wire, world_now_ns(world) + STEP_US * US);
	}
	for (size_t i = 0; i < RTE_DIM(threads); i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(established, 2 * CALLERS * CALLS);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		CM_TEST(thousands_connect_at_once_and_stay),
		CM_TEST(crowd_gets_through_a_short_backlog_in_the_end),
		CM_TEST(many_threads_connect_on_assisted_devices),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
