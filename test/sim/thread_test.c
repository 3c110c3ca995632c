/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Devices under real threads. The wire is clean and the QPs have no timeout, so nothing repairs a
 * wake-up that gets lost. The main thread moves the clock.
 */
#include "fixture/threads.h"
#include "fixture/work.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
	POSTERS = 3,
	POSTS = 2000,
	REQUESTS = POSTERS * POSTS,
	CHURNS = 60,
};

struct party {
	struct world *world;
	struct node *near, *far;
	bool is_embedded;
	atomic_uint next_poster, threads_done;
	atomic_uint sends_done, posts, receives_done;
	atomic_uchar completed[REQUESTS], received[REQUESTS];
};

static void
idle(const struct party *party, struct node *node)
{
	if (!party->is_embedded || !uroce_poll_pipeline(node->device, 0))
		usleep(1);
}

static void *
leave(struct party *party)
{
	party->threads_done++;
	return NULL;
}

/* Odd requests add 1 to the far word and store its old value; even ones are SENDs. */
static void *
post_sends(void *argument)
{
	struct party *party = argument;
	const uint32_t first = party->next_poster++ * POSTS;

	for (uint32_t id = first; id < first + POSTS; id++) {
		const struct work work = {
			.id = id,
			.opcode = id % 2 ? UROCE_WR_ATOMIC_FETCH_AND_ADD : UROCE_WR_SEND_WITH_IMM,
			.local = id % 2 ? party->near->in + id * 8 : NULL,
			.length = id % 2 ? 0 : 2000,
			.imm = id,
			.compare_add = 1,
		};
		int result;

		while ((result = try_post(party->near, &work)) == -ENOMEM)
			idle(party, party->near);
		REQUIRE(!result);
	}
	return leave(party);
}

static void *
poll_sends(void *argument)
{
	struct party *party = argument;
	uint64_t next_ids[POSTERS] = { 0 };

	while (party->sends_done < REQUESTS) {
		struct uroce_wc wcs[4];
		const int count = uroce_poll_cq(party->near->cq, RTE_DIM(wcs), wcs);

		REQUIRE(count >= 0);
		for (const struct uroce_wc *wc = wcs; wc < wcs + count; wc++) {
			REQUIRE(wc->status == UROCE_WC_SUCCESS && wc->wr_id < REQUESTS);
			REQUIRE(wc->wr_id >= next_ids[wc->wr_id / POSTS]);
			next_ids[wc->wr_id / POSTS] = wc->wr_id + 1;
			party->completed[wc->wr_id]++;
		}
		party->sends_done += count;
		if (!count)
			idle(party, party->near);
	}
	return leave(party);
}

static void *
receive(void *argument)
{
	struct party *party = argument;

	while (party->receives_done < REQUESTS / 2) {
		struct uroce_wc wc;
		const int result = TRY_POST_RECV(party->far, .offset = 8, .length = 2000);

		REQUIRE(!result || result == -ENOMEM);
		if (uroce_poll_cq(party->far->cq, 1, &wc) == 1) {
			REQUIRE(wc.status == UROCE_WC_SUCCESS && ntohl(wc.imm_data) < REQUESTS);
			party->received[ntohl(wc.imm_data)]++;
			party->receives_done++;
		} else if (result) {
			idle(party, party->far);
		}
	}
	return leave(party);
}

static struct uroce_qp *
create_qp(struct node *node, struct uroce_cq *cq, struct uroce_endpoint *endpoint)
{
	struct uroce_qp_init_attr init = default_setup.init;
	struct uroce_qp *qp;

	init.send_cq = init.recv_cq = cq;
	qp = uroce_create_qp(node->pd, &init);
	REQUIRE(qp && !uroce_query_endpoint(qp, endpoint));
	return qp;
}

/* Tears a connection down while it is sending. Its buffer is freed at once, for ASan to watch. */
static void
churn_once(struct party *party, struct uroce_cq *const cqs[2])
{
	struct uroce_endpoint near_end, far_end;
	struct uroce_qp *near = create_qp(party->near, cqs[0], &near_end);
	struct uroce_qp *far = create_qp(party->far, cqs[1], &far_end);
	uint8_t *buffer = calloc(1, AREA_SIZE / 2);
	struct uroce_mr *mr = uroce_reg_mr(party->near->pd, buffer, AREA_SIZE / 2, ACCESS_ALL);
	struct uroce_wc wcs[4];

	REQUIRE(mr && !uroce_connect_qp(far, &near_end) && !uroce_connect_qp(near, &far_end));
	REQUIRE(!TRY_POST(party->near, RDMA_WRITE, .qp = near, .local = buffer,
			  .length = AREA_SIZE / 2, .lkey = uroce_mr_lkey(mr),
			  .remote = party->near->remote_in + AREA_SIZE / 2));
	REQUIRE(qp_move(near, UROCE_QPS_INIT) == -EINVAL && strstr(uroce_last_error(), "INIT"));
	REQUIRE(!uroce_dereg_mr(mr));
	free(buffer);
	REQUIRE(!uroce_destroy_qp(near) && !uroce_destroy_qp(far));
	REQUIRE(uroce_poll_cq(cqs[0], RTE_DIM(wcs), wcs) <= 1);
}

static void *
churn(void *argument)
{
	struct party *party = argument;
	const struct uroce_cq_init_attr attr = { .size = sizeof(attr), .cqe = 4 };
	struct uroce_cq *const cqs[] = { uroce_create_cq(party->near->device, &attr),
					 uroce_create_cq(party->far->device, &attr) };

	for (int i = 0; i < CHURNS; i++)
		churn_once(party, cqs);
	REQUIRE(!uroce_destroy_cq(cqs[0]) && !uroce_destroy_cq(cqs[1]));
	return leave(party);
}

static struct world *
open_pair(void **state, enum uroce_mode near, enum uroce_mode far)
{
	struct world *world = world_open(state, 0);
	struct setup setup = default_setup;

	setup.link.kind = SIM_LINK_NIC;
	setup.link.rx_slots = 4096;
	setup.qp.path_mtu = UROCE_MTU_1024;
	setup.qp.timeout = 0;
	setup.qp.min_rnr_timer = 1;
	setup.mode = near;
	node_add(world, &setup);
	setup.mode = far;
	node_add(world, &setup);
	node_pair(&world->nodes[0], &world->nodes[1], &setup.qp);
	return world;
}

static void
check_exactly_once(struct party *party)
{
	bool was_fetched[REQUESTS / 2] = { false };

	assert_int_equal(load64(party->far->in), REQUESTS / 2);
	for (uint32_t id = 0; id < REQUESTS; id++) {
		assert_int_equal(party->completed[id], 1);
		assert_int_equal(party->received[id], !(id % 2));
	}
	for (uint32_t id = 1; id < REQUESTS; id += 2) {
		const uint64_t old = load64(party->near->in + id * 8);

		assert_true(old < REQUESTS / 2 && !was_fetched[old]);
		was_fetched[old] = true;
	}
	assert_memory_equal(party->far->in + 8, pattern, 2000);
}

static void
hold_party(void **state, enum uroce_mode near, enum uroce_mode far)
{
	void *(*const roles[])(void *) = { post_sends, post_sends, post_sends,
					   poll_sends, poll_sends, receive,
					   receive,    churn,	   churn };
	struct party party = { .world = open_pair(state, near, far) };
	const time_t start = time(NULL);
	pthread_t threads[RTE_DIM(roles)];

	party.near = &party.world->nodes[0];
	party.far = &party.world->nodes[1];
	party.is_embedded = near == UROCE_MODE_EMBEDDED;
	store64(party.far->in, 0);
	for (size_t i = 0; i < RTE_DIM(roles); i++)
		REQUIRE(!pthread_create(&threads[i], NULL, roles[i], &party));
	while (party.threads_done < RTE_DIM(roles)) {
		/* The receivers may leave before the last answers have. */
		idle(&party, party.far);
		pass_time(party.world, start);
	}
	for (size_t i = 0; i < RTE_DIM(roles); i++)
		pthread_join(threads[i], NULL);
	check_exactly_once(&party);
}

static void
many_threads_share_assisted_devices(void **state)
{
	hold_party(state, UROCE_MODE_ASSISTED, UROCE_MODE_ASSISTED);
}

/* One spinning thread at a time, since CI has two cores. */
static void
many_threads_share_a_dedicated_requester(void **state)
{
	hold_party(state, UROCE_MODE_DEDICATED, UROCE_MODE_ASSISTED);
}

static void
many_threads_share_a_dedicated_responder(void **state)
{
	hold_party(state, UROCE_MODE_ASSISTED, UROCE_MODE_DEDICATED);
}

static void
many_threads_share_embedded_devices(void **state)
{
	hold_party(state, UROCE_MODE_EMBEDDED, UROCE_MODE_EMBEDDED);
}

static void
long_write_lands_while_neither_application_polls(void **state)
{
	for (int is_dedicated = 0; is_dedicated <= 1; is_dedicated++) {
		const enum uroce_mode mode =
			is_dedicated ? UROCE_MODE_DEDICATED : UROCE_MODE_ASSISTED;
		struct world *world = open_pair(state, mode, UROCE_MODE_ASSISTED);
		const uint8_t *target = world->nodes[1].in;
		const time_t start = time(NULL);

		POST(&world->nodes[0], RDMA_WRITE, .length = AREA_SIZE);
		while (__atomic_load_n(target + AREA_SIZE - 1, __ATOMIC_ACQUIRE) == BLANK)
			pass_time(world, start);
		assert_memory_equal(target, pattern, AREA_SIZE);
	}
}

static void
timers_run_while_the_application_sleeps(void **state)
{
	for (int is_dedicated = 0; is_dedicated <= 1; is_dedicated++) {
		struct world *world = world_open(state, 0);
		struct setup setup = default_setup;
		const time_t start = time(NULL);
		struct node *node;

		setup.mode = is_dedicated ? UROCE_MODE_DEDICATED : UROCE_MODE_ASSISTED;
		setup.qp.ah_attr.dgid = gid_of(HOST_IP(2));
		setup.qp.timeout = 6;
		node = node_add(world, &setup);
		qp_climb(node->qp, &setup.qp);
		POST(node, SEND, .id = 1);
		while (!node_counter(node, "qp_failures"))
			pass_time(world, start);
		assert_int_equal(state_of(node->qp), UROCE_QPS_ERR);
		EXPECT_FAILED(node, 1, UROCE_WC_RETRY_EXC_ERR);
	}
}

static void
embedded_device_moves_only_when_it_is_polled(void **state)
{
	struct world *world = world_open_pair(state, NULL);
	struct uroce_wc wc;

	world_settle(world);
	POST(&world->nodes[0], RDMA_WRITE, .id = 1, .length = 8);
	assert_int_equal(uroce_poll_cq(world->nodes[0].cq, 1, &wc), 0);
	usleep(5000);
	assert_int_equal(sim_wire_next_event_ns(world->wire), UINT64_MAX);
	EXPECT_DONE(&world->nodes[0], 1, RDMA_WRITE);
}

static void *
post_to_both_queues(void *argument)
{
	struct party *party = argument;

	for (int i = 0; i < 30; i++) {
		REQUIRE(!TRY_POST_RECV(party->near, .id = 1) &&
			!TRY_POST(party->near, SEND, .id = 2));
		party->posts++;
	}
	return leave(party);
}

static void
posts_that_race_with_a_disconnect_are_all_flushed(void **state)
{
	struct party party = { .world =
				       open_pair(state, UROCE_MODE_ASSISTED, UROCE_MODE_EMBEDDED) };
	const time_t start = time(NULL);
	struct uroce_qp_attr attr;

	party.near = &party.world->nodes[0];
	EXPECT_OK(uroce_query_qp(party.near->qp, &attr, MASK_INIT | MASK_RTR | MASK_RTS));
	for (uint32_t round = 0; round < 200; round++) {
		pthread_t threads[2];
		struct uroce_wc wc;

		party.posts = 0;
		for (int i = 0; i < 2; i++)
			REQUIRE(!pthread_create(&threads[i], NULL, post_to_both_queues, &party));
		while (party.posts < round % 60)
			sched_yield();
		EXPECT_OK(qp_move(party.near->qp, UROCE_QPS_ERR));
		for (int i = 0; i < 2; i++)
			pthread_join(threads[i], NULL);
		for (int flushed = 0; flushed < 120;) {
			if (uroce_poll_cq(party.near->cq, 1, &wc) == 1)
				flushed += wc.status == UROCE_WC_WR_FLUSH_ERR;
			else
				pass_time(party.world, start);
		}
		EXPECT_OK(qp_move(party.near->qp, UROCE_QPS_RESET));
		qp_climb(party.near->qp, &attr);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(many_threads_share_assisted_devices),
		SIM_TEST(many_threads_share_a_dedicated_requester),
		SIM_TEST(many_threads_share_a_dedicated_responder),
		SIM_TEST(many_threads_share_embedded_devices),
		SIM_TEST(long_write_lands_while_neither_application_polls),
		SIM_TEST(timers_run_while_the_application_sleeps),
		SIM_TEST(embedded_device_moves_only_when_it_is_polled),
		SIM_TEST(posts_that_race_with_a_disconnect_are_all_flushed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
