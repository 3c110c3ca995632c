/* SPDX-License-Identifier: BSD-3-Clause */
/* Stories that take two whole devices: connecting, extreme sizes, stalls and chosen losses. */
#include "fixture/frame.h"
#include "fixture/work.h"

#include <sys/mman.h>
#include <unistd.h>

#define TWO_GIB (UINT32_C(1) << 31)

enum {
	CHUNK = 16 * AREA_SIZE,
	MAX_SGE = 32
};

struct pair {
	struct world *world;
	struct node *near, *far;
};

struct loss {
	uint8_t opcode;
	unsigned int left;
};

static struct pair
open_pair(void **state, const struct setup *setup)
{
	struct world *world = world_open_pair(state, setup);

	world_settle(world);
	return (struct pair){ world, &world->nodes[0], &world->nodes[1] };
}

static bool
lose_packets(void *context, const struct link *from, const uint8_t *frame, uint32_t length)
{
	struct loss *loss = context;

	(void)from;
	if (!loss->left || length <= AT_BTH_END || frame[AT_IP_PROTOCOL] != IPPROTO_UDP ||
	    frame[AT_BTH] != loss->opcode)
		return true;
	loss->left--;
	return false;
}

static void
reconnect(const struct pair *pair)
{
	struct uroce_endpoint near, far;

	EXPECT_OK(qp_move(pair->near->qp, UROCE_QPS_RESET));
	EXPECT_OK(qp_move(pair->far->qp, UROCE_QPS_RESET));
	EXPECT_OK(uroce_query_endpoint(pair->near->qp, &near));
	EXPECT_OK(uroce_query_endpoint(pair->far->qp, &far));
	EXPECT_OK(uroce_connect_qp(pair->near->qp, &far));
	EXPECT_OK(uroce_connect_qp(pair->far->qp, &near));
}

static void
messages_of_no_bytes_and_around_each_mtu_arrive_whole(void **state)
{
	for (enum uroce_mtu mtu = UROCE_MTU_256; mtu <= UROCE_MTU_4096; mtu++) {
		const uint32_t bytes = uroce_mtu_bytes(mtu);
		const uint32_t lengths[] = { 0, 1, bytes - 1, bytes, bytes + 1, 2 * bytes };
		struct setup setup = default_setup;
		struct pair pair;

		setup.qp.path_mtu = mtu;
		pair = open_pair(state, &setup);
		for (size_t i = 0; i < RTE_DIM(lengths); i++) {
			const uint32_t length = lengths[i];

			POST(pair.near, RDMA_WRITE, .id = 1, .length = length);
			EXPECT_DONE(pair.near, 1, RDMA_WRITE);
			EXPECT_RECEIVED(pair.far, length);
			memset(pair.far->in, BLANK, length);

			POST_RECV(pair.far, .id = 2, .length = length);
			POST(pair.near, SEND, .id = 3, .length = length);
			EXPECT_DONE(pair.far, 2, RECV, .byte_len = length);
			EXPECT_DONE(pair.near, 3, SEND);
			EXPECT_RECEIVED(pair.far, length);
			memset(pair.far->in, BLANK, length);

			POST(pair.near, RDMA_READ, .id = 4, .length = length);
			EXPECT_DONE(pair.near, 4, RDMA_READ, .byte_len = length);
			EXPECT_RECEIVED(pair.near, length);
			memset(pair.near->in, BLANK, length);
		}
	}
}

static void
lists_of_32_entries_are_gathered_and_scattered(void **state)
{
	struct uroce_sge from[MAX_SGE], to[MAX_SGE];
	const struct uroce_send_wr send = { .opcode = UROCE_WR_SEND,
					    .sg_list = from,
					    .num_sge = MAX_SGE };
	const struct uroce_recv_wr recv = { .wr_id = 1, .sg_list = to, .num_sge = MAX_SGE };
	struct setup setup = default_setup;
	uint32_t sent = 0, taken = 0;
	struct pair pair;

	setup.init.cap.max_send_sge = setup.init.cap.max_recv_sge = MAX_SGE;
	pair = open_pair(state, &setup);
	for (uint32_t i = 0; i < MAX_SGE; i++) {
		const uint32_t rising = 1 + 11 * i, falling = 1 + 11 * (MAX_SGE - 1 - i);
		uint8_t *piece = pair.near->in + (MAX_SGE - i) * 512;

		memcpy(piece, pattern + sent, rising);
		from[i] = (struct uroce_sge){ (uintptr_t)piece, rising, pair.near->lkey };
		to[i] = (struct uroce_sge){ (uintptr_t)pair.far->in + taken, falling,
					    pair.far->lkey };
		sent += rising;
		taken += falling;
	}
	EXPECT_OK(uroce_post_recv(pair.far->qp, &recv, NULL));
	EXPECT_OK(uroce_post_send(pair.near->qp, &send, NULL));
	EXPECT_DONE(pair.far, 1, RECV, .byte_len = sent);
	EXPECT_RECEIVED(pair.far, sent);
}

/* Three chunks of memory: one at the start, one at the end, and one all the way between. */
static uint8_t *
map_two_gib(void)
{
	const int file = memfd_create("two-gib", 0);
	uint8_t *base = mmap(NULL, TWO_GIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_true(base != MAP_FAILED && !ftruncate(file, 3 * CHUNK));
	for (uint32_t at = 0; at < TWO_GIB; at += CHUNK) {
		const off_t chunk = (at > 0) + (at == TWO_GIB - CHUNK);

		assert_ptr_equal(mmap(base + at, CHUNK, PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_FIXED, file, chunk * CHUNK),
				 base + at);
	}
	close(file);
	return base;
}

static void
messages_of_two_gib_arrive_whole(void **state)
{
	static const uint32_t chunks[] = { 0, CHUNK, TWO_GIB - CHUNK };
	uint8_t *source = map_two_gib(), *target = map_two_gib();
	struct setup setup = default_setup;
	uint32_t lkey, rkey;
	struct pair pair;

	setup.qp.path_mtu = UROCE_MTU_4096;
	pair = open_pair(state, &setup);
	lkey = uroce_mr_lkey(node_reg_mr(pair.near, source, TWO_GIB, ACCESS_ALL));
	rkey = uroce_mr_rkey(node_reg_mr(pair.far, target, TWO_GIB, ACCESS_ALL));
	for (size_t i = 0; i < RTE_DIM(chunks); i++)
		for (uint32_t at = 0; at < CHUNK; at++)
			source[chunks[i] + at] = pattern[at % (AREA_SIZE - 1)] + i;

	POST_RECV(pair.far, .id = 1);
	POST(pair.near, RDMA_WRITE_WITH_IMM, .id = 2, .local = source, .length = TWO_GIB,
	     .lkey = lkey, .remote = (uintptr_t)target, .rkey = rkey);
	EXPECT_DONE(pair.far, 1, RECV_RDMA_WITH_IMM, .byte_len = TWO_GIB,
		    .wc_flags = UROCE_WC_WITH_IMM);
	EXPECT_DONE(pair.near, 2, RDMA_WRITE);
	for (size_t i = 0; i < RTE_DIM(chunks); i++) {
		assert_true(!memcmp(source + chunks[i], target + chunks[i], CHUNK));
		memset(source + chunks[i], 0, CHUNK);
	}

	POST(pair.near, RDMA_READ, .id = 3, .local = source, .length = TWO_GIB, .lkey = lkey,
	     .remote = (uintptr_t)target, .rkey = rkey);
	EXPECT_DONE(pair.near, 3, RDMA_READ, .byte_len = TWO_GIB);
	for (size_t i = 0; i < RTE_DIM(chunks); i++)
		assert_true(!memcmp(source + chunks[i], target + chunks[i], CHUNK));
	world_close(state);
	munmap(source, TWO_GIB);
	munmap(target, TWO_GIB);
}

/* Both ends READ and WRITE, and each in turn runs for as long as it can while the other is away. */
static void
expect_no_loss(void **state, int connections)
{
	enum {
		REQUESTS = 4
	};
	struct setup setup = default_setup;
	struct pair pair;

	setup.link.rx_slots = 512;
	pair = open_pair(state, &setup);
	for (int connection = 0; connection < connections; connection++) {
		struct uroce_qp *qps[] = { node_create_qp(pair.near, NULL),
					   node_create_qp(pair.far, NULL) };

		qp_join(qps[0], qps[1], &setup.qp);
		for (int i = 0; i < 2 * REQUESTS; i++) {
			struct node *node = &pair.world->nodes[i % 2];

			if ((i / 2 + connection) % 2)
				POST(node, RDMA_READ, .qp = qps[i % 2], .length = AREA_SIZE);
			else
				POST(node, RDMA_WRITE, .qp = qps[i % 2], .length = AREA_SIZE);
		}
	}
	for (int turn = 0; sim_wire_next_event_ns(pair.world->wire) != UINT64_MAX || !turn; turn++)
		while (uroce_poll_pipeline(pair.world->nodes[turn % 2].device, 0))
			;
	for (int side = 0; side < 2; side++) {
		struct node *node = &pair.world->nodes[side];
		struct uroce_wc wcs[NODE_OBJECTS * REQUESTS];

		EXPECT_COUNTER(node, "drop_link_missed", 0);
		EXPECT_COUNTER(node, "retransmits", 0);
		assert_int_equal(uroce_poll_cq(node->cq, RTE_DIM(wcs), wcs),
				 connections * REQUESTS);
		EXPECT_RECEIVED(node, AREA_SIZE);
	}
}

static void
few_qps_do_not_overrun_a_slow_receiver(void **state)
{
	expect_no_loss(state, 4);
}

static void
many_qps_do_not_overrun_a_slow_receiver(void **state)
{
	expect_no_loss(state, 60);
}

static void
atomic_whose_ack_is_lost_executes_once(void **state)
{
	const struct pair pair = open_pair(state, NULL);
	struct loss loss = { OP_ATOMIC_ACK, 3 };

	sim_wire_set_tap(pair.world->wire, lose_packets, &loss);
	store64(pair.far->in, 40);
	POST(pair.near, ATOMIC_FETCH_AND_ADD, .id = 1, .compare_add = 2);
	world_run(pair.world, SECOND);
	assert_int_equal(loss.left, 0);
	EXPECT_DONE(pair.near, 1, FETCH_ADD, .byte_len = 8);
	assert_int_equal(load64(pair.near->in), 40);
	assert_int_equal(load64(pair.far->in), 42);
}

static void
lost_nak_is_repaired_by_the_timeout(void **state)
{
	const struct pair pair = open_pair(state, NULL);
	struct loss loss = { OP_ACK, 1 };

	sim_wire_set_tap(pair.world->wire, lose_packets, &loss);
	POST(pair.near, SEND, .id = 1, .length = 600);
	EXPECT_COUNTER(pair.far, "tx_rnr_naks", 1);
	POST_RECV(pair.far, .id = 2, .length = 600);
	world_run(pair.world, 2 * TIMEOUT_NS);
	EXPECT_DONE(pair.near, 1, SEND);
	EXPECT_COUNTER(pair.near, "timeouts", 1);
	EXPECT_RECEIVED(pair.far, 600);
}

static void
rnr_timer_of_zero_stalls_for_655_ms_until_it_is_changed(void **state)
{
	const struct uroce_qp_attr change = { .min_rnr_timer = 1 };
	struct setup setup = default_setup;
	struct pair pair;

	setup.qp.min_rnr_timer = 0;
	pair = open_pair(state, &setup);
	POST(pair.near, SEND, .id = 1);
	EXPECT_COUNTER(pair.near, "rx_rnr_naks", 1);
	POST_RECV(pair.far, .id = 2);
	world_run(pair.world, 655360 * US - 1);
	EXPECT_NO_COMPLETION(pair.near);
	world_run(pair.world, MS);
	EXPECT_DONE(pair.near, 1, SEND);

	EXPECT_OK(uroce_modify_qp(pair.far->qp, &change, UROCE_QP_MIN_RNR_TIMER));
	POST(pair.near, SEND, .id = 3);
	EXPECT_COUNTER(pair.near, "rx_rnr_naks", 2);
	POST_RECV(pair.far, .id = 4);
	world_run(pair.world, 20 * US);
	EXPECT_DONE(pair.near, 3, SEND);
}

static void
connect_takes_the_smaller_mtu_and_allows_everything(void **state)
{
	struct setup narrow = default_setup;
	struct pair pair = { .world = world_open(state, 0) };
	struct uroce_qp_attr attr;

	narrow.link.ip_mtu = 1500;
	pair.near = node_add(pair.world, NULL);
	pair.far = node_add(pair.world, &narrow);
	reconnect(&pair);
	EXPECT_OK(uroce_query_qp(pair.near->qp, &attr, MASK_INIT | MASK_RTR | MASK_RTS));
	assert_int_equal(attr.qp_state, UROCE_QPS_RTS);
	assert_int_equal(attr.path_mtu, UROCE_MTU_1024);
	assert_int_equal(attr.qp_access_flags & ACCESS_REMOTE, ACCESS_REMOTE);
	assert_true(attr.timeout == 14 && attr.retry_cnt == 7 && attr.rnr_retry == 7);

	POST(pair.near, RDMA_READ, .id = 1, .length = 5000, .remote = (uintptr_t)pair.far->out,
	     .rkey = pair.far->rkey);
	EXPECT_DONE(pair.near, 1, RDMA_READ, .byte_len = 5000);
	EXPECT_RECEIVED(pair.near, 5000);
}

static void
connect_refuses_a_wrong_record_and_leaves_the_qp_as_it_was(void **state)
{
	const struct pair pair = open_pair(state, NULL);
	struct uroce_qp *qp = node_create_qp(pair.near, NULL);
	struct uroce_endpoint good, bad, before, after;

	EXPECT_OK(uroce_query_endpoint(pair.far->qp, &good));
	EXPECT_OK(uroce_query_endpoint(qp, &before));
	EXPECT_REFUSAL(uroce_connect_qp(pair.near->qp, &good), EINVAL, "RESET");
	EXPECT_REFUSAL(uroce_connect_qp(qp, &(struct uroce_endpoint){ 0 }), EINVAL, "record");
	bad = good;
	bad.qp_num_be = UINT32_MAX;
	EXPECT_REFUSAL(uroce_connect_qp(qp, &bad), EINVAL, "qp_num");
	bad = good;
	bad.gid = gid_of(0xc6336407);
	EXPECT_REFUSAL(uroce_connect_qp(qp, &bad), ENETUNREACH, "gateway");

	assert_int_equal(state_of(qp), UROCE_QPS_RESET);
	EXPECT_OK(uroce_query_endpoint(qp, &after));
	assert_memory_equal(&before, &after, sizeof(before));
	EXPECT_OK(uroce_connect_qp(qp, &good));
}

static void
reconnecting_at_once_is_not_upset_by_the_old_connections_packets(void **state)
{
	const struct pair pair = open_pair(state, NULL);

	sim_wire_set_faults(pair.world->wire, &(struct sim_faults){ .latency_ns = 10 * US });
	for (int i = 0; i < 20; i++) {
		POST(pair.near, RDMA_WRITE, .offset = 5000, .length = 600);
		world_settle(pair.world);
		reconnect(&pair);
		POST_RECV(pair.far, .id = 1, .length = 8);
		POST(pair.near, SEND, .id = 2, .length = 8);
		world_run(pair.world, SECOND);
		EXPECT_DONE(pair.far, 1, RECV, .byte_len = 8);
		EXPECT_DONE(pair.near, 2, SEND);
	}
	EXPECT_RECEIVED(pair.far, 8);
}

static void
wrong_gid_fails_in_bounded_time_with_the_reason(void **state)
{
	const struct pair pair = open_pair(state, NULL);
	struct node *stranger = node_add(pair.world, NULL);
	struct uroce_qp *qp = node_create_qp(pair.near, NULL);
	struct uroce_endpoint endpoint;

	EXPECT_OK(uroce_query_endpoint(pair.far->qp, &endpoint));
	EXPECT_OK(uroce_query_gid(stranger->device, 0, &endpoint.gid));
	EXPECT_OK(uroce_connect_qp(qp, &endpoint));
	POST(pair.near, SEND, .id = 1, .qp = qp);
	world_run(pair.world, 9 * ACK_TIMEOUT_NS(14));
	EXPECT_FAILED(pair.near, 1, UROCE_WC_RETRY_EXC_ERR);
	EXPECT_WORDS(uroce_qp_failure(qp), "192.0.2.3");
	EXPECT_WORDS(uroce_qp_failure(qp), "did not answer");
}

static void
dead_peer_does_not_hold_up_a_live_one(void **state)
{
	const struct pair pair = open_pair(state, NULL);
	struct node *dead = node_add(pair.world, NULL);

	for (int i = 0; i < 8; i++) {
		struct uroce_qp *qp = node_create_qp(pair.near, NULL),
				*gone = node_create_qp(dead, NULL);

		qp_join(qp, gone, &default_setup.qp);
		EXPECT_OK(node_destroy_qp(dead, gone));
		POST(pair.near, SEND, .qp = qp, .length = AREA_SIZE);
	}
	world_settle(pair.world);
	POST(pair.near, RDMA_WRITE, .id = 1, .length = AREA_SIZE);
	EXPECT_DONE(pair.near, 1, RDMA_WRITE);
	EXPECT_RECEIVED(pair.far, AREA_SIZE);
}

static void
different_path_mtus_fail_both_ends_with_the_reason(void **state)
{
	const struct pair pair = open_pair(state, NULL);
	struct uroce_qp_attr attr;

	EXPECT_OK(uroce_query_qp(pair.near->qp, &attr, MASK_INIT | MASK_RTR | MASK_RTS));
	EXPECT_OK(qp_move(pair.near->qp, UROCE_QPS_RESET));
	attr.path_mtu = UROCE_MTU_1024;
	qp_climb(pair.near->qp, &attr);
	POST(pair.near, RDMA_WRITE, .id = 1, .length = 2000);
	EXPECT_FAILED(pair.near, 1, UROCE_WC_REM_INV_REQ_ERR);
	EXPECT_WORDS(uroce_qp_failure(pair.near->qp), "MTU");
	EXPECT_WORDS(uroce_qp_failure(pair.far->qp), "MTU");
	EXPECT_RECEIVED(pair.far, 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(messages_of_no_bytes_and_around_each_mtu_arrive_whole),
		SIM_TEST(lists_of_32_entries_are_gathered_and_scattered),
		SIM_TEST(messages_of_two_gib_arrive_whole),
		SIM_TEST(few_qps_do_not_overrun_a_slow_receiver),
		SIM_TEST(many_qps_do_not_overrun_a_slow_receiver),
		SIM_TEST(atomic_whose_ack_is_lost_executes_once),
		SIM_TEST(lost_nak_is_repaired_by_the_timeout),
		SIM_TEST(rnr_timer_of_zero_stalls_for_655_ms_until_it_is_changed),
		SIM_TEST(connect_takes_the_smaller_mtu_and_allows_everything),
		SIM_TEST(connect_refuses_a_wrong_record_and_leaves_the_qp_as_it_was),
		SIM_TEST(reconnecting_at_once_is_not_upset_by_the_old_connections_packets),
		SIM_TEST(wrong_gid_fails_in_bounded_time_with_the_reason),
		SIM_TEST(dead_peer_does_not_hold_up_a_live_one),
		SIM_TEST(different_path_mtus_fail_both_ends_with_the_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
