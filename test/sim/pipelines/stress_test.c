/* SPDX-License-Identifier: BSD-3-Clause */
/* Many threads on two devices, in each mode and with one, two and four pipelines. */
#include "pipelines/stress.h"

#include <pthread.h>

/* Control calls order all the threads that they meet, and so hide races. Hence a run without. */
static void (*const roles[])(struct guest *guest) = {
	traffic_post,	 traffic_post,	    traffic_post, traffic_poll,	 traffic_poll,
	traffic_receive, traffic_receive,   churn_binds,  churn_regions, churn_qps,
	churn_qps,	 churn_connections, churn_groups, churn_xrc,	 churn_settings,
};

enum {
	DATA_PATH_ROLES = 8
};

struct reactor {
	struct party *party;
	uint32_t pipeline, guests;
};

static void *
run_reactor(void *argument)
{
	const struct reactor *reactor = argument;

	while (PEEK(reactor->party->guests_gone) < reactor->guests) {
		uroce_poll_pipeline(reactor->party->near->device, reactor->pipeline);
		uroce_poll_pipeline(reactor->party->far->device, reactor->pipeline);
	}
	return NULL;
}

static void *
run_guest(void *argument)
{
	struct guest *guest = argument;

	guest->role(guest);
	ADD(guest->party->guests_gone, 1);
	return NULL;
}

static void
welcome(struct guest *guest, struct party *party, uint32_t index)
{
	struct uroce_cq_init_attr attr = { .size = sizeof(attr),
					   .cqe = 64,
					   .flags = UROCE_CQ_SINGLE_THREAD };

	*guest = (struct guest){ .party = party, .random = { index }, .role = roles[index] };
	for (int side = 0; side < 2; side++) {
		struct uroce_device *device = (side ? party->far : party->near)->device;

		attr.channel = guest->channels[side] = OWN(uroce_create_comp_channel(device));
		guest->cqs[side] = OWN(uroce_create_cq(device, &attr));
	}
}

static struct world *
open_world(void **state, enum uroce_mode mode, uint32_t pipelines, enum sim_link_kind kind)
{
	struct world *world = world_open(state, 0);
	struct setup setup = default_setup;

	sim_wire_hide_lock(world->wire);
	sim_wire_set_faults(world->wire, &(struct sim_faults){ .duplication = 0.002,
							       .reordering = 0.002,
							       .max_hold_ns = 300 * US });
	setup.mode = mode;
	setup.link.kind = kind;
	setup.link.queues = pipelines;
	setup.link.steering = SIM_STEER_QUEUE;
	setup.link.yields = true;
	node_add(world, &setup);
	setup.srq_depth = RECEIVES;
	node_add(world, &setup);
	node_pair(&world->nodes[0], &world->nodes[1], &setup.qp);
	return world;
}

/* A hash may happen to bring each flow to its own pipeline, so all begin on the first queue. */
static void
spread_after_handover(struct node *node)
{
	if (node_counter(node, "handed_over"))
		sim_link_steer(node->link, SIM_STEER_HASH);
}

static void
hold_party(struct world *world, uint32_t guest_count, uint32_t reactor_count)
{
	struct party party = { .near = &world->nodes[0], .far = &world->nodes[1] };
	pthread_t threads[RTE_DIM(roles) + PIPELINES], *thread = threads;
	struct guest guests[RTE_DIM(roles)];
	struct reactor reactors[PIPELINES];
	const time_t start = time(NULL);

	traffic_prepare(&party);
	for (uint32_t i = 0; i < guest_count; i++)
		welcome(&guests[i], &party, i);
	for (uint32_t i = 0; i < guest_count; i++)
		REQUIRE(!pthread_create(thread++, NULL, run_guest, &guests[i]));
	for (uint32_t i = 0; i < reactor_count; i++) {
		reactors[i] = (struct reactor){ &party, i, guest_count };
		REQUIRE(!pthread_create(thread++, NULL, run_reactor, &reactors[i]));
	}
	while (PEEK(party.guests_gone) < guest_count) {
		pass_time(world, start);
		spread_after_handover(party.near);
		spread_after_handover(party.far);
	}
	while (thread > threads)
		pthread_join(*--thread, NULL);
	traffic_check(&party);
}

/* A NIC holds on to buffers; a virtual link reads them where ThreadSanitizer sees it. */
static void
hold_parties(void **state, enum uroce_mode mode, uint32_t guest_count)
{
	for (uint32_t pipelines = 1; pipelines <= PIPELINES; pipelines *= 2) {
		const bool is_nic = (mode + pipelines / 2 + guest_count / RTE_DIM(roles)) % 2;

		hold_party(open_world(state, mode, pipelines,
				      is_nic ? SIM_LINK_NIC : SIM_LINK_VIRTUAL),
			   guest_count, mode == UROCE_MODE_EMBEDDED ? pipelines : 0);
		owned_close(state);
	}
}

static void
assisted_data_path_does_each_request_once(void **state)
{
	hold_parties(state, UROCE_MODE_ASSISTED, DATA_PATH_ROLES);
}

static void
embedded_data_path_does_each_request_once(void **state)
{
	hold_parties(state, UROCE_MODE_EMBEDDED, DATA_PATH_ROLES);
}

static void
dedicated_data_path_does_each_request_once(void **state)
{
	hold_parties(state, UROCE_MODE_DEDICATED, DATA_PATH_ROLES);
}

static void
assisted_device_lets_go_of_what_is_destroyed(void **state)
{
	hold_parties(state, UROCE_MODE_ASSISTED, RTE_DIM(roles));
}

static void
embedded_device_lets_go_of_what_is_destroyed(void **state)
{
	hold_parties(state, UROCE_MODE_EMBEDDED, RTE_DIM(roles));
}

static void
dedicated_device_lets_go_of_what_is_destroyed(void **state)
{
	hold_parties(state, UROCE_MODE_DEDICATED, RTE_DIM(roles));
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		OWNING_TEST(assisted_data_path_does_each_request_once),
		OWNING_TEST(embedded_data_path_does_each_request_once),
		OWNING_TEST(dedicated_data_path_does_each_request_once),
		OWNING_TEST(assisted_device_lets_go_of_what_is_destroyed),
		OWNING_TEST(embedded_device_lets_go_of_what_is_destroyed),
		OWNING_TEST(dedicated_device_lets_go_of_what_is_destroyed),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
