/* SPDX-License-Identifier: BSD-3-Clause */
/* Whose turn it is on one pipeline, and the timers of thousands of QPs. */
#include "fixture/frame.h"
#include "pipelines/spread.h"
#include "sim/random.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
	GIB = 1 << 30,
	LONG_ENOUGH = 32 << 20, /* for 2.7 ms, and quicker to register */
	SAME_PAGES = 1 << 20,
	FLOWS = 9,
	CROWD = 3000,
};

/* A GiB takes 90 ms. A small message may wait for a few full transmit rings, of 21 us each. */
#define PROMPT_NS (150 * US)

static struct world *world;
static struct node *near, *far;
/* A GiB of the same few pages. Long messages lie at its start, and none is let run to its end. */
static uint8_t *huge;
static uint32_t huge_keys[2], long_size;

static struct flow {
	struct qp_pair qps;
	uint32_t receiver_qpns[2];
	uint64_t bytes; /* that have been sent, either way */
} flows[FLOWS];
static const struct flow *first_to_send;

static bool
count_bytes(void *context, const struct link *from, const uint8_t *bytes, uint32_t length)
{
	const uint32_t qpn = get_be(bytes + AT_BTH_CONGESTION + 1, 3);

	(void)context;
	for (struct flow *flow = flows; flow < flows + FLOWS; flow++) {
		if (flow->qps.near && flow->receiver_qpns[from == near->link] == qpn) {
			flow->bytes += length;
			first_to_send = first_to_send ? first_to_send : flow;
		}
	}
	return true;
}

static int
map_huge(void **state)
{
	const int fd = memfd_create("pages", 0);

	(void)state;
	assert_false(fd < 0 || ftruncate(fd, SAME_PAGES));
	huge = mmap(NULL, GIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(huge, MAP_FAILED);
	for (uint8_t *at = huge; at < huge + GIB; at += SAME_PAGES)
		assert_ptr_equal(
			mmap(at, SAME_PAGES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0),
			at);
	return close(fd);
}

static void
open_nodes(void **state, uint32_t size)
{
	struct setup setup = default_setup;

	owned_close(state);
	long_size = size;
	setup.link.bits_per_s = UINT64_C(100000000000);
	world = world_open_pair(state, &setup);
	near = &world->nodes[0];
	far = &world->nodes[1];
	for (int i = 0; i < 2; i++)
		huge_keys[i] = uroce_mr_rkey(node_reg_mr(&world->nodes[i], huge, size, ACCESS_ALL));
	sim_wire_set_faults(world->wire, &(struct sim_faults){ .latency_ns = 5 * US });
	world_run(world, MS);
	memset(flows, 0, sizeof(flows));
	first_to_send = NULL;
	sim_wire_set_tap(world->wire, count_bytes, NULL);
}

static struct flow *
add_flow(uint8_t sl)
{
	struct uroce_qp_attr attr = default_setup.qp;
	struct flow *flow = flows;

	while (flow->qps.near)
		flow++;
	attr.path_mtu = UROCE_MTU_4096;
	attr.ah_attr.sl = sl;
	flow->qps = (struct qp_pair){ QP_ON(near, 0), QP_ON(far, 0) };
	flow->receiver_qpns[0] = uroce_qp_num(flow->qps.near);
	flow->receiver_qpns[1] = uroce_qp_num(flow->qps.far);
	qp_join(flow->qps.near, flow->qps.far, &attr);
	return flow;
}

static struct flow *
start_long(struct flow *flow, enum uroce_wr_opcode opcode)
{
	const struct work work = {
		.opcode = opcode,
		.qp = flow->qps.near,
		.local = huge,
		.length = long_size,
		.lkey = huge_keys[0],
		.remote = (uintptr_t)huge,
		.rkey = huge_keys[1],
	};

	EXPECT_OK(try_post(near, &work));
	return flow;
}

static void
expect_prompt(struct node *node, struct uroce_qp *qp, enum uroce_wr_opcode opcode)
{
	const uint64_t end_ns = world_now_ns(world) + PROMPT_NS;
	struct uroce_wc wc;

	expect_ok(try_post(node,
			   &(struct work){ .id = 1, .opcode = opcode, .qp = qp, .length = 64 }));
	while (!uroce_poll_cq(node->cq, 1, &wc)) {
		CHECK(world_now_ns(world) < end_ns, "opcode %d has been held up", opcode);
		world_step(world, end_ns);
	}
	CHECK(wc.wr_id == 1 && wc.status == UROCE_WC_SUCCESS, "another completion came");
}

static void
check_small_messages_beside(void **state, enum uroce_wr_opcode opcode)
{
	open_nodes(state, GIB);

	const struct flow *bulk = start_long(add_flow(UROCE_SL_BULK), opcode),
			  *small = add_flow(UROCE_SL_BULK);
	const uint64_t start_ns = world_now_ns(world);

	world_run(world, 200 * US);
	for (int i = 0; i < 4; i++) {
		const enum uroce_wr_opcode kind = i % 2 ? UROCE_WR_RDMA_READ : UROCE_WR_RDMA_WRITE;

		STEP(expect_prompt(near, small->qps.near, kind));
		STEP(expect_prompt(far, small->qps.far, kind));
	}
	/* It has been busy all the while: at more than half of 12.5 bytes per ns. */
	assert_true(bulk->bytes > (world_now_ns(world) - start_ns) * 7);
}

static void
gib_write_holds_up_no_small_message(void **state)
{
	check_small_messages_beside(state, UROCE_WR_RDMA_WRITE);
}

static void
gib_read_holds_up_no_small_message(void **state)
{
	check_small_messages_beside(state, UROCE_WR_RDMA_READ);
}

static void
check_even_shares(void **state, enum uroce_wr_opcode opcode)
{
	for (int sl = UROCE_SL_BULK; sl <= UROCE_SL_LATENCY; sl += UROCE_SL_LATENCY) {
		uint64_t sum = 0;

		open_nodes(state, LONG_ENOUGH);
		for (int i = 0; i < 4; i++)
			start_long(add_flow(sl), opcode);
		world_run(world, 2 * MS);
		for (int i = 0; i < 4; i++)
			sum += flows[i].bytes;
		assert_true(sum > 2 * MS * 10);
		for (int i = 0; i < 4; i++)
			assert_in_range(flows[i].bytes, sum / 5, sum / 3);
	}
}

static void
writers_of_one_class_share_the_link_evenly(void **state)
{
	check_even_shares(state, UROCE_WR_RDMA_WRITE);
}

static void
readers_of_one_class_share_the_link_evenly(void **state)
{
	check_even_shares(state, UROCE_WR_RDMA_READ);
}

static void
service_level_decides_who_goes_first(void **state)
{
	for (uint8_t sl = 0; sl < 16; sl++) {
		open_nodes(state, LONG_ENOUGH);
		for (int i = 0; i < FLOWS; i++)
			add_flow(i == FLOWS - 1 ? sl : UROCE_SL_BULK);
		world_settle(world);
		for (int i = 0; i < FLOWS; i++)
			start_long(&flows[i], UROCE_WR_RDMA_WRITE);
		world_run(world, US);
		assert_ptr_equal(first_to_send, &flows[sl >= UROCE_SL_LATENCY ? FLOWS - 1 : 0]);
	}
}

static void
latency_class_gets_the_most_but_cannot_starve_bulk(void **state)
{
	for (int reads = 0; reads < 2; reads++) {
		const enum uroce_wr_opcode opcode =
			reads ? UROCE_WR_RDMA_READ : UROCE_WR_RDMA_WRITE;
		uint64_t urgent = 0;

		open_nodes(state, LONG_ENOUGH);
		for (int i = 0; i < 4; i++)
			start_long(add_flow(UROCE_SL_LATENCY), opcode);
		world_run(world, 200 * US);

		const struct flow *bulk = start_long(add_flow(UROCE_SL_BULK), opcode);

		world_run(world, 2 * MS);
		for (const struct flow *flow = flows; flow < bulk; flow++)
			urgent += flow->bytes;
		assert_in_range(bulk->bytes, urgent / 30, urgent / 4);
	}
}

/* A QP whose peer is silent, and which has no retry. */
static struct sleeper {
	struct uroce_qp *qp;
	uint64_t due_ns;
} crowd[CROWD];

static int
close_crowd(void **state)
{
	for (struct sleeper *sleeper = crowd; sleeper < crowd + CROWD; sleeper++)
		if (sleeper->qp)
			EXPECT_OK(uroce_destroy_qp(sleeper->qp));
	memset(crowd, 0, sizeof(crowd));
	return world_close(state);
}

static void
start_sleeper(struct node *node, struct sleeper *sleeper, uint8_t timeout)
{
	struct uroce_qp_init_attr init = default_setup.init;
	struct uroce_qp_attr attr = default_setup.qp;

	init.send_cq = init.recv_cq = node->cq;
	init.cap = (struct uroce_qp_cap){ .max_send_wr = 1, .max_send_sge = 1 };
	init.pipeline = UROCE_ANY_PIPELINE;
	init.qp_context = sleeper;
	sleeper->qp = uroce_create_qp(node->pd, &init);
	assert_non_null(sleeper->qp);
	attr.ah_attr.dgid = gid_of(HOST_IP(2));
	attr.dest_qp_num = 2;
	attr.timeout = timeout;
	attr.retry_cnt = 0;
	qp_climb(sleeper->qp, &attr);
	POST(node, SEND, .qp = sleeper->qp);
	sleeper->due_ns = world_now_ns(node->world) + ACK_TIMEOUT_NS(timeout);
}

/* The timeouts reach from 8 us to 2.4 hours. Some QPs go while their timer runs. */
static void
thousands_of_timers_fire_on_time(void **state)
{
	struct setup setup = default_setup;
	struct sim_random random = { 1 };
	uint32_t expected = CROWD, fired = 0;
	struct uroce_wc wc;

	setup.cqe = CROWD;
	setup.link.queues = 2;
	world = world_open_pair(state, &setup);
	near = &world->nodes[0];
	world_run(world, MS);
	sim_link_set_up(world->nodes[1].link, false);
	for (uint32_t i = 0; i < CROWD; i++) {
		struct sleeper *other = &crowd[sim_random_between(&random, 0, i)];

		start_sleeper(near, &crowd[i], sim_random_between(&random, 1, 31));
		if (i % 20 == 0)
			world_run(world, sim_random_between(&random, 1, 100 * US));
		if (i % 5 == 0 && other->qp && other->due_ns > world_now_ns(world)) {
			EXPECT_OK(uroce_destroy_qp(other->qp));
			other->qp = NULL;
			expected--;
		}
	}
	world_run(world, ACK_TIMEOUT_NS(31));
	for (; uroce_poll_cq(near->cq, 1, &wc) == 1; fired++) {
		assert_int_equal(wc.status, UROCE_WC_RETRY_EXC_ERR);
		assert_int_equal(wc.timestamp_ns, ((struct sleeper *)wc.qp_context)->due_ns);
	}
	assert_int_equal(fired, expected);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		OWNING_TEST(gib_write_holds_up_no_small_message),
		OWNING_TEST(gib_read_holds_up_no_small_message),
		OWNING_TEST(writers_of_one_class_share_the_link_evenly),
		OWNING_TEST(readers_of_one_class_share_the_link_evenly),
		OWNING_TEST(service_level_decides_who_goes_first),
		OWNING_TEST(latency_class_gets_the_most_but_cannot_starve_bulk),
		cmocka_unit_test_teardown(thousands_of_timers_fire_on_time, close_crowd),
	};

	return cmocka_run_group_tests(tests, map_huge, NULL);
}
