/* SPDX-License-Identifier: BSD-3-Clause */
/* Two devices exchange random work over a bad wire, and must end up as the model does. */
#include "fixture/seeds.h"
#include "fixture/work.h"
#include "model/flow.h"
#include "verbs/open_link.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
	RUNS = 1000,
	MAX_CONNECTIONS = 4,
	MAX_COUNTERS = 128,
	MAX_HOLD_NS = 60000,
	PSN_SPACE = 1 << 24,
};

#define MAX_RUN_NS (10 * SECOND)

struct run {
	struct world *world;
	struct sim_random random;
	struct arena arenas[2];
	struct flow flows[2 * MAX_CONNECTIONS];
	uint32_t flow_count;
	uint64_t next_weather_ns;
};

/* Over all the runs of a test. */
static struct totals {
	struct sim_counts wire;
	uint64_t counters[MAX_COUNTERS];
	uint64_t requests;
} totals;

static uint32_t
draw(struct run *run, uint32_t low, uint32_t high)
{
	return sim_random_between(&run->random, low, high);
}

/* From 0 to `most`, with both ends likely. */
static double
draw_chance(struct run *run, double most)
{
	return most * RTE_MIN(RTE_MAX((int)draw(run, 0, 140) - 10, 0), 100) / 100;
}

static void
change_weather(struct run *run)
{
	struct sim_faults faults = { .latency_ns = draw(run, 0, 5000) };

	faults.loss = draw_chance(run, 0.10);
	faults.duplication = draw_chance(run, 0.05);
	faults.reordering = draw_chance(run, 0.05);
	faults.delay = draw_chance(run, 0.05);
	faults.corruption = draw_chance(run, 0.02);
	faults.max_hold_ns = draw(run, 1, MAX_HOLD_NS);
	sim_wire_set_faults(run->world->wire, &faults);
	run->next_weather_ns = world_now_ns(run->world) + draw(run, 1, 5) * MS;
}

static void
add_node(struct run *run, struct arena *arena)
{
	struct setup setup = default_setup;
	struct node *node;

	setup.link.kind = draw(run, 0, SIM_LINK_KINDS - 1);
	setup.link.tx_slots = 1 << draw(run, 0, 5);
	setup.link.tx_delay_ns = draw(run, 0, 1000);
	setup.link.rx_slots = 32 << draw(run, 0, 5);
	node = node_add(run->world, &setup);

	arena->used = 0;
	for (int i = 0; i < ARENA_KEYS; i++) {
		/* The model's fences keep the promise of a stable region. */
		const struct uroce_mr *mr = node_reg_mr(node, arena->real, ARENA_SIZE,
							ACCESS_ALL | (i ? UROCE_ACCESS_STABLE : 0));

		arena->lkeys[i] = uroce_mr_lkey(mr);
		arena->rkeys[i] = uroce_mr_rkey(mr);
	}
}

static uint32_t
draw_psn(struct run *run)
{
	return draw(run, draw(run, 0, 1) ? PSN_SPACE - 60 : 0, PSN_SPACE - 1);
}

static struct uroce_qp_attr
draw_qp_attr(struct run *run)
{
	struct uroce_qp_attr attr = default_setup.qp;

	attr.path_mtu = draw(run, UROCE_MTU_256, UROCE_MTU_4096);
	attr.sq_psn = draw_psn(run);
	attr.rq_psn = draw_psn(run);
	attr.max_rd_atomic = 1 << draw(run, 0, 4);
	attr.max_dest_rd_atomic = attr.max_rd_atomic;
	attr.min_rnr_timer = draw(run, 1, 7);
	attr.timeout = draw(run, 6, 9);
	return attr;
}

static void
add_connection(struct run *run)
{
	const struct uroce_qp_attr attr = draw_qp_attr(run);
	struct uroce_qp_init_attr init = default_setup.init;
	struct uroce_qp *qps[2];

	init.cap.max_send_wr = draw(run, 1, PLAN_MAX_REQUESTS);
	init.cap.max_recv_wr = draw(run, 1, PLAN_MAX_REQUESTS);
	init.cap.max_send_sge = 1 << draw(run, 0, 5);
	init.cap.max_recv_sge = 1 << draw(run, 0, 5);
	init.cap.max_inline_data = draw(run, 0, 512);
	init.flags = draw(run, 0, 1) ? UROCE_QP_SINGLE_THREAD : 0;
	for (int side = 0; side < 2; side++)
		qps[side] = node_create_qp(&run->world->nodes[side], &init);
	qp_join(qps[0], qps[1], &attr);

	for (int side = 0; side < 2; side++) {
		struct flow *flow = &run->flows[run->flow_count++];

		*flow = (struct flow){ .sender = qps[side], .receiver = qps[!side] };
		flow->send_pause_ns = draw(run, 0, 1) * 50 * US;
		flow->receive_pause_ns = draw(run, 0, 1) * 300 * US;
		flow->plan.random = &run->random;
		flow->plan.near = &run->arenas[side];
		flow->plan.far = &run->arenas[!side];
		flow->plan.cap = init.cap;
		flow->plan.mtu = uroce_mtu_bytes(attr.path_mtu);
		plan_draw(&flow->plan);
		totals.requests += flow->plan.count;
	}
}

/* A few rounds of one node, with its completions taken in between. Returns whether it was busy. */
static bool
run_node(struct run *run, struct node *node)
{
	bool was_busy = false;

	for (uint32_t rounds = draw(run, 1, 3); rounds; rounds--) {
		struct uroce_wc wcs[8];
		int count;

		was_busy |= uroce_poll_pipeline(node->device, 0) > 0;
		count = uroce_poll_cq(node->cq, (int)draw(run, 1, RTE_DIM(wcs)), wcs);
		assert_true(count >= 0);
		for (int i = 0; i < count; i++)
			flow_complete(&wcs[i]);
		was_busy |= count > 0;
	}
	return was_busy;
}

static bool
is_done(const struct run *run)
{
	for (uint32_t i = 0; i < run->flow_count; i++)
		if (!flow_is_done(&run->flows[i]))
			return false;
	return true;
}

static void
exchange(struct run *run)
{
	struct world *world = run->world;
	const uint64_t end_ns = world_now_ns(world) + MAX_RUN_NS;

	for (int idle_rounds = 0; !is_done(run);) {
		uint64_t next_ns = UINT64_MAX;

		if (world_now_ns(world) >= run->next_weather_ns)
			change_weather(run);
		for (uint32_t i = 0; i < run->flow_count; i++)
			next_ns = RTE_MIN(next_ns, flow_post(&run->flows[i], world_now_ns(world)));
		idle_rounds++;
		for (int side = 0; side < 2; side++)
			if (run_node(run, &world->nodes[side]))
				idle_rounds = 0;
		if (idle_rounds < 2)
			continue;

		next_ns = RTE_MIN(next_ns, world_next_event_ns(world));
		assert_true(next_ns < end_ns); /* or else the exchange hangs */
		sim_wire_advance(world->wire, next_ns);
		idle_rounds = 0;
	}
}

static void
check_ending(struct run *run)
{
	/* Stragglers are still on the wire, and must do nothing. */
	world_run(run->world, SECOND);
	for (int side = 0; side < 2; side++) {
		const struct arena *arena = &run->arenas[side];
		struct node *node = &run->world->nodes[side];

		EXPECT_NO_COMPLETION(node);
		EXPECT_COUNTER(node, "qp_failures", 0);
		assert_int_equal(arena_mismatch(arena, arena->real, arena->used), -1);
		assert_int_equal(device_next_deadline_ns(node->device), UINT64_MAX);
	}
}

static void
add_to_totals(struct world *world)
{
	const struct sim_counts counts = sim_wire_counts(world->wire);

	totals.wire.frames += counts.frames;
	totals.wire.lost += counts.lost;
	totals.wire.duplicated += counts.duplicated;
	totals.wire.reordered += counts.reordered;
	totals.wire.delayed += counts.delayed;
	totals.wire.corrupted += counts.corrupted;
	for (uint32_t i = 0; uroce_counter_name(i); i++) {
		assert_true(i < MAX_COUNTERS);
		for (int side = 0; side < 2; side++)
			totals.counters[i] +=
				node_counter(&world->nodes[side], uroce_counter_name(i));
	}
}

static uint64_t
total_of(const char *counter)
{
	uint32_t i = 0;

	while (strcmp(uroce_counter_name(i), counter) != 0)
		i++;
	return totals.counters[i];
}

static void
run_seed(void **state, uint64_t seed)
{
	static uint8_t memory[4][ARENA_SIZE];
	static struct run run;

	run.random.state = seed;
	run.world = world_open(state, sim_random_next(&run.random));
	run.flow_count = 0;
	run.next_weather_ns = 0;
	for (int side = 0; side < 2; side++) {
		run.arenas[side].real = memory[side];
		run.arenas[side].shadow = memory[2 + side];
		add_node(&run, &run.arenas[side]);
	}
	for (uint32_t count = draw(&run, 1, MAX_CONNECTIONS); count; count--)
		add_connection(&run);
	exchange(&run);
	check_ending(&run);
	add_to_totals(run.world);
}

static void
mixed_work_on_a_bad_wire_matches_the_model(void **state)
{
	static const char *const must_happen[] = {
		"tx_zero_copy",
		"tx_copied",
		"tx_ring_full",
		"retransmits",
		"timeouts",
		"implied_naks",
		"duplicate_requests",
		"rx_sequence_naks",
		"rx_rnr_naks",
		"drop_bad_icrc",
		"drop_bad_ip",
		"drop_link_missed",
		"drop_stale_response",
		"drop_early_response",
	};

	if (!seeds_run(state, run_seed))
		return;
	print_message("%" PRIu64 " requests in %" PRIu64 " frames: %" PRIu64 " lost, %" PRIu64
		      " duplicated, %" PRIu64 " reordered, %" PRIu64 " delayed, %" PRIu64
		      " corrupted\n",
		      totals.requests, totals.wire.frames, totals.wire.lost, totals.wire.duplicated,
		      totals.wire.reordered, totals.wire.delayed, totals.wire.corrupted);
	assert_in_range(totals.wire.lost, totals.wire.frames / 25, totals.wire.frames / 10);
	assert_true(totals.wire.duplicated > RUNS && totals.wire.reordered > RUNS);
	assert_true(totals.wire.delayed > RUNS && totals.wire.corrupted > RUNS);
	for (size_t i = 0; i < RTE_DIM(must_happen); i++)
		STEP(CHECK(total_of(must_happen[i]), "no run counted %s", must_happen[i]));
}

static int
run_group(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(mixed_work_on_a_bad_wire_matches_the_model),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

int
main(int argc, char **argv)
{
	return seeds_main(argc, argv, RUNS, run_group);
}
