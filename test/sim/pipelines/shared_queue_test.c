/* SPDX-License-Identifier: BSD-3-Clause */
/* One CQ, SRQ, XRC domain or address handle for QPs on all the pipelines. */
#include "pipelines/spread.h"

enum {
	LENGTH = 1000,
	DEPTH = 16,
};

/* The near QPs share `cq` and the far ones the node's SRQ. Each pair is on different pipelines. */
struct shared {
	struct world *world;
	struct node *near, *far;
	struct uroce_comp_channel *channel;
	struct uroce_cq *cq;
	struct qp_pair pairs[PIPELINES];
	uint64_t taken[PIPELINES]; /* completions, by id modulo PIPELINES */
};

static struct shared
open_shared(void **state)
{
	struct setup setup = spread_setup(UROCE_QPT_RC, 0, 1);
	struct uroce_cq_init_attr attr = { .size = sizeof(attr), .cqe = DEPTH, .pipeline = 2 };
	struct shared shared = { 0 };

	setup.srq_depth = DEPTH;
	shared.world = world_open_pair(state, &setup);
	shared.near = &shared.world->nodes[0];
	shared.far = &shared.world->nodes[1];
	attr.channel = shared.channel = OWN(uroce_create_comp_channel(shared.near->device));
	shared.cq = OWN(uroce_create_cq(shared.near->device, &attr));
	for (uint32_t i = 0; i < PIPELINES; i++) {
		shared.pairs[i].near = QP_ON(shared.near, i, .send_cq = shared.cq);
		shared.pairs[i].far = QP_ON(shared.far, PIPELINES - 1 - i, .srq = shared.far->srq);
		qp_join(shared.pairs[i].near, shared.pairs[i].far, &default_setup.qp);
	}
	return shared;
}

static struct qp_pair
pair_for(const struct shared *shared, uint64_t id)
{
	return shared->pairs[id * 3 % PIPELINES];
}

/* Each completes before the next is posted. */
static void
complete_writes(const struct shared *shared, uint64_t first, uint64_t end)
{
	for (uint64_t id = first; id < end; id++) {
		POST(shared->near, RDMA_WRITE, .id = id, .qp = pair_for(shared, id).near);
		world_settle(shared->world);
	}
}

/* Those of one QP come in order, and none twice. Returns the last one's id. */
static uint64_t
take_writes(struct shared *shared, uint32_t count)
{
	struct uroce_wc wc = { 0 };

	while (count--) {
		CHECK_EQUAL(uroce_poll_cq(shared->cq, 1, &wc), 1);
		CHECK_EQUAL(wc.wr_id / PIPELINES, shared->taken[wc.wr_id % PIPELINES]++);
		CHECK_EQUAL(wc.status, UROCE_WC_SUCCESS);
		CHECK_EQUAL(wc.qp_num, uroce_qp_num(pair_for(shared, wc.wr_id).near));
	}
	return wc.wr_id;
}

#define TAKE_WRITES(shared, count) STEP(take_writes(shared, count))

static void
expect_empty(const struct shared *shared)
{
	struct uroce_wc wc;

	assert_int_equal(uroce_poll_cq(shared->cq, 1, &wc), 0);
}

static void
cq_keeps_each_qps_order_and_loses_nothing(void **state)
{
	struct shared shared = open_shared(state);
	struct uroce_wc wcs[DEPTH + 1];

	for (uint64_t first = 0; first < 200; first += 10) {
		complete_writes(&shared, first, first + 10);
		TAKE_WRITES(&shared, 10);
		expect_empty(&shared);
	}
	complete_writes(&shared, 200, 200 + DEPTH);
	assert_int_equal(uroce_poll_cq(shared.cq, RTE_DIM(wcs), wcs), DEPTH);
}

static void
busy_pipeline_hides_no_others_completion(void **state)
{
	for (uint64_t busy = 0; busy < PIPELINES; busy++) {
		struct shared shared = open_shared(state);
		const uint64_t quiet = (busy + 1) % PIPELINES;

		for (uint64_t id = busy; id < 10 * (uint64_t)PIPELINES; id += PIPELINES)
			complete_writes(&shared, id, id + 1);
		complete_writes(&shared, quiet, quiet + 1);
		TAKE_WRITES(&shared, 2);
		assert_int_equal(shared.taken[quiet], 1);
		owned_close(state);
	}
}

static void
polling_a_shared_cq_frees_a_place_in_that_send_queue_alone(void **state)
{
	struct shared shared = open_shared(state);
	const uint32_t all = default_setup.init.cap.max_send_wr * PIPELINES;

	EXPECT_OK(uroce_resize_cq(shared.cq, all));
	complete_writes(&shared, 0, all);
	for (int polls = 0; polls < 2 * PIPELINES; polls++) {
		const uint64_t freed = TAKE_WRITES(&shared, 1) % PIPELINES;

		for (uint64_t id = 0; id < PIPELINES; id++)
			assert_int_equal(
				TRY_POST(shared.near, RDMA_WRITE, .qp = pair_for(&shared, id).near),
				id == freed ? 0 : -ENOMEM);
	}
}

static void
resized_cq_keeps_what_all_pipelines_have_put_in(void **state)
{
	struct shared shared = open_shared(state);

	complete_writes(&shared, 0, 10);
	TAKE_WRITES(&shared, 10);
	complete_writes(&shared, 10, 22);
	EXPECT_REFUSAL(uroce_resize_cq(shared.cq, 11), EINVAL, "holds");
	EXPECT_OK(uroce_resize_cq(shared.cq, 100));
	complete_writes(&shared, 22, 110);
	TAKE_WRITES(&shared, 97);
	EXPECT_OK(uroce_resize_cq(shared.cq, 5));
	complete_writes(&shared, 110, 112);
	TAKE_WRITES(&shared, 5);
	expect_empty(&shared);
}

static void
overrun_comes_once_and_fails_the_qps_that_lose_a_completion(void **state)
{
	struct shared shared = open_shared(state);
	uint32_t counts[UROCE_EVENT_QP_FATAL + 1] = { 0 };
	const uint64_t end = (DEPTH + 1) * (uint64_t)PIPELINES;
	struct uroce_async_event event;
	struct uroce_wc wc;

	/* Each pipeline has room for DEPTH, so two of them overrun and two do not. */
	complete_writes(&shared, 0, end - PIPELINES);
	EXPECT_NO_ASYNC(shared.near);
	complete_writes(&shared, end - PIPELINES, end - 2);
	while (!uroce_get_async_event(shared.near->device, 0, &event)) {
		assert_in_range(event.event_type, UROCE_EVENT_CQ_ERR, UROCE_EVENT_QP_FATAL);
		counts[event.event_type]++;
	}
	assert_int_equal(counts[UROCE_EVENT_CQ_ERR], 1);
	assert_int_equal(counts[UROCE_EVENT_QP_FATAL], 2);
	for (uint64_t id = 0; id < PIPELINES; id++)
		assert_int_equal(state_of(pair_for(&shared, id).near),
				 id < 2 ? UROCE_QPS_ERR : UROCE_QPS_RTS);
	TAKE_WRITES(&shared, DEPTH * PIPELINES);
	assert_int_equal(uroce_poll_cq(shared.cq, 1, &wc), -EOVERFLOW);
}

static void
any_pipeline_raises_the_one_event_that_was_asked_for(void **state)
{
	struct shared shared = open_shared(state);
	struct uroce_cq *cq;

	for (uint64_t id = 0; id < 3 * (uint64_t)PIPELINES; id += 3) {
		EXPECT_OK(uroce_req_notify_cq(shared.cq, true));
		complete_writes(&shared, id, id + 1);
		assert_false(is_readable(uroce_comp_channel_fd(shared.channel)));
		EXPECT_OK(uroce_req_notify_cq(shared.cq, false));
		complete_writes(&shared, id + 1, id + 2);
		EXPECT_OK(uroce_get_cq_event(shared.channel, 0, &cq));
		assert_ptr_equal(cq, shared.cq);
		complete_writes(&shared, id + 2, id + 3);
		assert_int_equal(uroce_get_cq_event(shared.channel, 0, &cq), -EAGAIN);
	}
}

static void
discard_removes_one_pipelines_completions_from_among_the_others(void **state)
{
	struct shared shared = open_shared(state);
	struct uroce_qp *gone = pair_for(&shared, PIPELINES - 1).near;
	const uint32_t qp_num = uroce_qp_num(gone);

	complete_writes(&shared, 0, DEPTH);
	EXPECT_OK(destroy(gone));
	EXPECT_OK(uroce_discard_completions(shared.cq, qp_num));
	complete_writes(&shared, DEPTH, DEPTH + PIPELINES - 1);
	TAKE_WRITES(&shared, (DEPTH / PIPELINES + 1) * (PIPELINES - 1));
	assert_int_equal(shared.taken[PIPELINES - 1], 0);
	expect_empty(&shared);
}

static void
cq_with_completions_may_get_a_qp_on_a_second_pipeline(void **state)
{
	const struct setup setup = spread_setup(UROCE_QPT_RC, 1, 0);
	struct world *world = world_open_pair(state, &setup);
	struct node *near = &world->nodes[0];
	struct uroce_wc wcs[3];

	POST(near, RDMA_WRITE, .id = 1);
	world_settle(world);
	POST(near, RDMA_WRITE, .id = 2, .qp = pair_on(world, 3, 3).near);
	world_settle(world);
	assert_int_equal(uroce_poll_cq(near->cq, RTE_DIM(wcs), wcs), 2);
	assert_int_equal(wcs[0].wr_id ^ wcs[1].wr_id, 1 | 2);
}

static void
post_receives(const struct shared *shared, uint32_t first, uint32_t end)
{
	for (uint32_t id = first; id < end; id++)
		POST_RECV(shared->far, .id = id, .offset = id * LENGTH, .length = LENGTH);
}

static void
send_messages(struct shared *shared, uint32_t first, uint32_t end)
{
	for (uint32_t id = first; id < end; id++) {
		const struct qp_pair pair = pair_for(shared, id);

		POST(shared->near, SEND, .id = id, .qp = pair.near, .offset = id * LENGTH,
		     .length = LENGTH);
		assert_int_equal(EXPECT_DONE(shared->far, id, RECV, .byte_len = LENGTH).qp_num,
				 uroce_qp_num(pair.far));
		TAKE_WRITES(shared, 1);
	}
}

static void
srq_serves_all_pipelines_in_order_and_across_a_resize(void **state)
{
	struct shared shared = open_shared(state);
	const struct uroce_srq_attr attr = { .size = sizeof(attr), .max_wr = 50 };

	post_receives(&shared, 0, DEPTH);
	assert_int_equal(TRY_POST_RECV(shared.far, .id = 0), -ENOMEM);
	send_messages(&shared, 0, 10);
	post_receives(&shared, DEPTH, DEPTH + 10);
	EXPECT_OK(uroce_modify_srq(shared.far->srq, &attr, UROCE_SRQ_MAX_WR));
	post_receives(&shared, DEPTH + 10, 60);
	send_messages(&shared, 10, 60);
	EXPECT_RECEIVED(shared.far, 60 * LENGTH);
}

static void
last_receive_goes_to_one_pipeline_and_the_others_wait(void **state)
{
	struct shared shared = open_shared(state);
	unsigned int senders = 0;

	for (uint32_t i = 0; i < PIPELINES; i++)
		POST(shared.near, SEND_WITH_IMM, .qp = shared.pairs[i].near, .imm = i,
		     .length = LENGTH);
	for (uint32_t id = 0; id < PIPELINES; id++) {
		struct uroce_wc wcs[2];

		post_receives(&shared, id, id + 1);
		world_run(shared.world, 10 * MS);
		assert_int_equal(uroce_poll_cq(shared.far->cq, 2, wcs), 1);
		assert_true(wcs->wr_id == id && wcs->status == UROCE_WC_SUCCESS);
		assert_memory_equal(shared.far->in + (size_t)id * LENGTH, pattern, LENGTH);
		senders |= 1U << ntohl(wcs->imm_data);
	}
	assert_int_equal(senders, (1 << PIPELINES) - 1);
}

static void
srq_limit_is_reached_once_on_whichever_pipeline(void **state)
{
	struct shared shared = open_shared(state);
	struct uroce_srq_attr attr = { .size = sizeof(attr) };

	for (uint32_t first = 0; first < 5 * PIPELINES; first += 5) {
		post_receives(&shared, first, first + 5);
		attr.srq_limit = 3;
		EXPECT_OK(uroce_modify_srq(shared.far->srq, &attr, UROCE_SRQ_LIMIT));
		send_messages(&shared, first, first + 2);
		EXPECT_NO_ASYNC(shared.far);
		send_messages(&shared, first + 2, first + 3);
		EXPECT_ASYNC(shared.far, SRQ_LIMIT_REACHED, shared.far->srq);
		send_messages(&shared, first + 3, first + 5);
		EXPECT_NO_ASYNC(shared.far);
		EXPECT_OK(uroce_query_srq(shared.far->srq, &attr));
		assert_int_equal(attr.srq_limit, 0);
	}
}

static void
qp_event_comes_from_any_pipeline_and_goes_with_its_qp(void **state)
{
	struct shared shared = open_shared(state);

	for (uint32_t i = 0; i < PIPELINES; i++) {
		EXPECT_OK(qp_move(shared.pairs[i].far, UROCE_QPS_ERR));
		world_settle(shared.world);
	}
	EXPECT_OK(destroy(shared.pairs[1].far));
	for (uint32_t i = 0; i < PIPELINES; i++)
		if (i != 1)
			EXPECT_ASYNC(shared.far, QP_LAST_WQE_REACHED, shared.pairs[i].far);
	EXPECT_NO_ASYNC(shared.far);
}

static void
xrc_targets_on_all_pipelines_reach_an_srq_until_it_goes(void **state)
{
	const struct setup setup = spread_setup(UROCE_QPT_XRC_SEND, 0, 0);
	struct world *world = world_open_pair(state, &setup);
	struct node *near = &world->nodes[0], *far = &world->nodes[1];
	struct uroce_qp *senders[PIPELINES];

	for (uint32_t i = 0; i < PIPELINES; i++) {
		senders[i] = QP_ON(near, i, .qp_type = UROCE_QPT_XRC_SEND);
		qp_join(senders[i], QP_ON(far, i, .qp_type = UROCE_QPT_XRC_RECV, .xrcd = far->xrcd),
			&setup.qp);
		POST_RECV(far, .id = i, .offset = i * LENGTH, .length = LENGTH);
		POST(near, SEND, .id = i, .qp = senders[i], .offset = i * LENGTH, .length = LENGTH);
		EXPECT_DONE(far, i, RECV, .byte_len = LENGTH);
		EXPECT_DONE(near, i, SEND);
	}
	EXPECT_RECEIVED(far, PIPELINES * LENGTH);
	EXPECT_OK(node_destroy_srq(far, far->srq));
	for (uint32_t i = 0; i < PIPELINES; i++) {
		POST(near, SEND, .id = i, .qp = senders[i]);
		EXPECT_FAILED(near, i, UROCE_WC_REM_INV_REQ_ERR);
	}
}

static void
address_handle_serves_all_pipelines_until_it_goes(void **state)
{
	const struct setup setup = spread_setup(UROCE_QPT_UD, 2, 1);
	struct world *world = world_open_pair(state, &setup);
	struct node *near = &world->nodes[0], *far = &world->nodes[1];
	struct uroce_qp *senders[PIPELINES];
	struct uroce_wc wcs[PIPELINES];

	for (uint32_t i = 0; i < PIPELINES; i++) {
		senders[i] = QP_ON(near, i, .qp_type = UROCE_QPT_UD);
		EXPECT_OK(uroce_enable_ud_qp(senders[i], QKEY));
		POST_RECV(far, .id = i, .length = UROCE_GRH_SIZE + LENGTH);
		POST(near, SEND, .id = i, .qp = senders[i], .length = LENGTH);
		assert_int_equal(EXPECT_DONE(far, i, RECV, .byte_len = UROCE_GRH_SIZE + LENGTH,
					     .wc_flags = UROCE_WC_GRH)
					 .src_qp,
				 uroce_qp_num(senders[i]));
		EXPECT_DONE(near, i, SEND);
	}
	for (uint32_t i = 0; i < PIPELINES; i++)
		POST(near, SEND, .qp = senders[i]);
	EXPECT_OK(node_destroy_ah(near, near->ah));
	world_settle(world);
	assert_int_equal(uroce_poll_cq(near->cq, PIPELINES, wcs), PIPELINES);
	for (uint32_t i = 0; i < PIPELINES; i++)
		assert_int_equal(wcs[i].status, UROCE_WC_LOC_QP_OP_ERR);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		OWNING_TEST(cq_keeps_each_qps_order_and_loses_nothing),
		OWNING_TEST(busy_pipeline_hides_no_others_completion),
		OWNING_TEST(polling_a_shared_cq_frees_a_place_in_that_send_queue_alone),
		OWNING_TEST(resized_cq_keeps_what_all_pipelines_have_put_in),
		OWNING_TEST(overrun_comes_once_and_fails_the_qps_that_lose_a_completion),
		OWNING_TEST(any_pipeline_raises_the_one_event_that_was_asked_for),
		OWNING_TEST(discard_removes_one_pipelines_completions_from_among_the_others),
		OWNING_TEST(cq_with_completions_may_get_a_qp_on_a_second_pipeline),
		OWNING_TEST(srq_serves_all_pipelines_in_order_and_across_a_resize),
		OWNING_TEST(last_receive_goes_to_one_pipeline_and_the_others_wait),
		OWNING_TEST(srq_limit_is_reached_once_on_whichever_pipeline),
		OWNING_TEST(qp_event_comes_from_any_pipeline_and_goes_with_its_qp),
		OWNING_TEST(xrc_targets_on_all_pipelines_reach_an_srq_until_it_goes),
		OWNING_TEST(address_handle_serves_all_pipelines_until_it_goes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
