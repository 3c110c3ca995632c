/* SPDX-License-Identifier: BSD-3-Clause */
/* A key that one pipeline grants or revokes is granted or revoked on all. */
#include "fixture/threads.h"
#include "fixture/tuples.h"
#include "pipelines/spread.h"

enum {
	LENGTH = 1024,
	GRANTOR = 1, /* the pipeline of the far node's own QP */
	OTHER = 3,
};

static struct world *world;
static struct node *near, *far;

static void
open_nodes(void **state, enum sim_link_kind kind)
{
	struct setup setup = spread_setup(UROCE_QPT_RC, GRANTOR, 0);

	owned_close(state);
	setup.link.kind = kind;
	setup.qp.path_mtu = UROCE_MTU_1024;
	world = world_open_pair(state, &setup);
	near = &world->nodes[0];
	far = &world->nodes[1];
	world_settle(world);
}

/* Whether a WRITE with this key, to a new QP on this pipeline, reaches the start of `in`. */
static bool
lets_in(uint32_t pipeline, uint32_t rkey)
{
	const struct qp_pair pair = pair_on(world, 0, pipeline);
	struct uroce_wc wc;

	memset(far->in, BLANK, LENGTH);
	POST(near, RDMA_WRITE, .qp = pair.near, .rkey = rkey, .length = LENGTH);
	world_settle(world);
	assert_int_equal(uroce_poll_cq(near->cq, 1, &wc), 1);
	assert_true(wc.status == UROCE_WC_SUCCESS || wc.status == UROCE_WC_REM_ACCESS_ERR);
	EXPECT_RECEIVED(far, wc.status ? 0 : LENGTH);
	EXPECT_OK(destroy(pair.near));
	EXPECT_OK(destroy(pair.far));
	return !wc.status;
}

/* A bit for each pipeline. */
static unsigned int
open_pipelines(uint32_t rkey)
{
	unsigned int open = 0;

	for (uint32_t i = 0; i < PIPELINES; i++)
		open |= (unsigned int)lets_in(i, rkey) << i;
	return open;
}

#define EXPECT_OPEN(rkey) assert_int_equal(open_pipelines(rkey), (1 << PIPELINES) - 1)
#define EXPECT_SHUT(rkey) assert_int_equal(open_pipelines(rkey), 0)

static void
region_is_open_on_all_pipelines_until_it_changes_or_goes(void **state)
{
	open_nodes(state, SIM_LINK_VIRTUAL);

	struct uroce_mr *mr = OWN(uroce_reg_mr(far->pd, far->in, LENGTH, ACCESS_ALL));
	const uint32_t rkey = uroce_mr_rkey(mr);

	EXPECT_OPEN(rkey);
	EXPECT_OK(uroce_rereg_mr(mr, UROCE_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, 0));
	EXPECT_SHUT(rkey);
	EXPECT_OK(uroce_rereg_mr(mr, UROCE_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ACCESS_ALL));
	EXPECT_OPEN(rkey);
	EXPECT_OK(destroy(mr));
	EXPECT_SHUT(rkey);
}

static struct uroce_mw_bind_info
bindable(void)
{
	return (struct uroce_mw_bind_info){
		.mr = OWN(uroce_reg_mr(far->pd, far->in, LENGTH,
				       UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_MW_BIND)),
		.addr = (uintptr_t)far->in,
		.length = LENGTH,
		.mw_access_flags = UROCE_ACCESS_REMOTE_WRITE,
	};
}

static void
type_1_window_is_bound_on_one_pipeline_and_unbound_on_another(void **state)
{
	open_nodes(state, SIM_LINK_VIRTUAL);

	struct uroce_mw *mw = OWN(uroce_alloc_mw(far->pd, UROCE_MW_TYPE_1));
	struct uroce_qp *other = pair_on(world, 0, OTHER).far;
	struct uroce_mw_bind_info info = bindable();
	uint32_t rkey;

	EXPECT_OK(post_bind(far->qp, 1, mw, UROCE_MW_TYPE_1, info));
	EXPECT_DONE(far, 1, BIND_MW);
	rkey = uroce_mw_rkey(mw);
	EXPECT_OPEN(rkey);
	EXPECT_REFUSAL(destroy(info.mr), EBUSY, "window");

	info.length = 0;
	EXPECT_OK(post_bind(other, 2, mw, UROCE_MW_TYPE_1, info));
	EXPECT_DONE(far, 2, BIND_MW);
	EXPECT_SHUT(rkey);
	EXPECT_OK(destroy(info.mr));
}

static void
type_2_window_moves_to_a_qp_on_another_pipeline(void **state)
{
	open_nodes(state, SIM_LINK_VIRTUAL);

	struct uroce_mw *mw = OWN(uroce_alloc_mw(far->pd, UROCE_MW_TYPE_2));
	const struct qp_pair other = pair_on(world, 0, OTHER);
	const struct uroce_mw_bind_info info = bindable();

	EXPECT_OK(post_bind(far->qp, 1, mw, UROCE_MW_TYPE_2, info));
	EXPECT_DONE(far, 1, BIND_MW);
	EXPECT_SHUT(uroce_mw_rkey(mw));
	EXPECT_OK(post_invalidate(far->qp, 2, uroce_mw_rkey(mw), 0));
	EXPECT_DONE(far, 2, LOCAL_INV);
	EXPECT_OK(post_bind(other.far, 3, mw, UROCE_MW_TYPE_2, info));
	EXPECT_DONE(far, 3, BIND_MW);
	POST(near, RDMA_WRITE, .id = 4, .qp = other.near, .rkey = uroce_mw_rkey(mw),
	     .length = LENGTH);
	EXPECT_DONE(near, 4, RDMA_WRITE);
	EXPECT_RECEIVED(far, LENGTH);
}

/* On the start of `in`, by the far node's own QP. */
static uint32_t
register_fast(struct uroce_mr *mr, uint32_t length, const struct uroce_dif *dif)
{
	const struct uroce_sge page = { (uintptr_t)far->in, length, far->lkey };
	struct uroce_fast_reg attr = {
		.page_count = 1,
		.pages = &page,
		.iova = page.addr,
		.access = UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_REMOTE_WRITE,
		.dif = dif,
	};

	EXPECT_OK(post_fast_reg(far->qp, 9, mr, &attr));
	EXPECT_DONE(far, 9, FAST_REG);
	return attr.key;
}

static void
fast_region_is_invalidated_from_any_pipeline_by_either_end(void **state)
{
	open_nodes(state, SIM_LINK_VIRTUAL);

	struct uroce_mr *mr = OWN(uroce_alloc_mr(far->pd, 1));

	for (uint32_t i = 0; i < PIPELINES; i++) {
		const struct qp_pair pair = pair_on(world, 0, i);
		uint32_t rkey = register_fast(mr, LENGTH, NULL);

		EXPECT_OPEN(rkey);
		EXPECT_OK(post_invalidate(pair.far, 1, rkey, 0));
		EXPECT_DONE(far, 1, LOCAL_INV);
		EXPECT_SHUT(rkey);

		rkey = register_fast(mr, LENGTH, NULL);
		EXPECT_OPEN(rkey);
		POST_RECV(far, .id = 2, .qp = pair.far);
		POST(near, SEND_WITH_INV, .id = 3, .qp = pair.near, .imm = ntohl(rkey));
		EXPECT_DONE(far, 2, RECV, .wc_flags = UROCE_WC_WITH_INV);
		EXPECT_DONE(near, 3, SEND);
		EXPECT_SHUT(rkey);
	}
}

static void
invalidation_stops_a_write_half_way_on_another_pipeline(void **state)
{
	open_nodes(state, SIM_LINK_VIRTUAL);

	const uint32_t rkey = register_fast(OWN(uroce_alloc_mr(far->pd, 1)), AREA_SIZE, NULL);
	const struct qp_pair pair = pair_on(world, 0, OTHER);
	struct uroce_wc wc;

	world_settle(world);
	POST(near, RDMA_WRITE, .id = 1, .qp = pair.near, .rkey = rkey, .length = AREA_SIZE);
	for (int rounds = 0; far->in[0] == BLANK; rounds++) {
		assert_true(rounds < 10);
		node_poll(near);
		node_poll(far);
	}
	EXPECT_OK(post_invalidate(far->qp, 2, rkey, 0));
	for (int rounds = 0; !uroce_poll_cq(far->cq, 1, &wc); rounds++) {
		assert_true(rounds < 10);
		node_poll(far);
	}
	assert_true(wc.wr_id == 2 && wc.status == UROCE_WC_SUCCESS);
	memset(far->in, BLANK, AREA_SIZE);
	EXPECT_FAILED(near, 1, UROCE_WC_REM_ACCESS_ERR);
	EXPECT_RECEIVED(far, 0);
}

static void
invalidation_does_not_wait_for_a_pipeline_that_nobody_polls(void **state)
{
	open_nodes(state, SIM_LINK_VIRTUAL);

	const uint32_t rkey = register_fast(OWN(uroce_alloc_mr(far->pd, 1)), LENGTH, NULL);
	struct uroce_wc wc;

	EXPECT_OPEN(rkey);
	EXPECT_OK(post_invalidate(far->qp, 1, rkey, 0));
	for (int rounds = 0; rounds < 10; rounds++)
		uroce_poll_pipeline(far->device, GRANTOR);
	assert_int_equal(uroce_poll_cq(far->cq, 1, &wc), 1);
	assert_int_equal(wc.status, UROCE_WC_SUCCESS);
}

static void
region_with_dif_serves_only_the_pipeline_that_registered_it(void **state)
{
	const struct uroce_dif dif = { .size = sizeof(dif),
				       .layout = UROCE_DIF_IN_MEMORY,
				       .block_size = 4096,
				       .app_tag_mask = UINT16_MAX };

	open_nodes(state, SIM_LINK_VIRTUAL);
	assert_int_equal(
		open_pipelines(register_fast(OWN(uroce_alloc_mr(far->pd, 1)), 4096 + TUPLE, &dif)),
		1 << GRANTOR);
}

static void
deregistration_waits_for_the_mbufs_of_every_pipeline(void **state)
{
	for (uint32_t i = 0; i < PIPELINES; i++) {
		open_nodes(state, SIM_LINK_NIC);

		struct uroce_mr *mr = uroce_reg_mr(near->pd, near->out, LENGTH, 0);
		struct uroce_qp *qp = QP_ON(near, i);

		connect_qps(qp, QP_ON(far, 0));
		world_settle(world);
		sim_link_stall(near->link, true);
		POST(near, RDMA_WRITE, .id = 1, .qp = qp, .lkey = uroce_mr_lkey(mr),
		     .length = LENGTH);
		EXPECT_COUNTER(near, "tx_zero_copy", 1);
		assert_int_equal(uroce_try_dereg_mr(mr), -EAGAIN);
		sim_link_stall(near->link, false);
		EXPECT_OK(uroce_try_dereg_mr(mr));
		memset(near->out, 0, LENGTH);
		EXPECT_RECEIVED(far, LENGTH);
	}
}

static void
persistent_flush_is_answered_on_every_pipeline(void **state)
{
	open_nodes(state, SIM_LINK_VIRTUAL);

	uint8_t *file = map_file(LENGTH);
	struct uroce_mr *mr = OWN(
		uroce_reg_mr(far->pd, file, LENGTH, ACCESS_ALL | UROCE_ACCESS_FLUSH_PERSISTENT));
	const struct uroce_send_wr flush = {
		.opcode = UROCE_WR_FLUSH,
		.wr.flush = { (uintptr_t)file, uroce_mr_rkey(mr), LENGTH, UROCE_FLUSH_PERSISTENT,
			      UROCE_FLUSH_RANGE },
	};
	const time_t start = time(NULL);
	struct uroce_wc wc;

	for (uint32_t i = 0; i < PIPELINES; i++) {
		struct uroce_qp *qp = QP_ON(near, 0);

		connect_qps(qp, QP_ON(far, i));
		EXPECT_OK(post_signaled(qp, flush));
	}
	for (uint32_t i = 0; i < PIPELINES; i++) {
		while (!uroce_poll_cq(near->cq, 1, &wc)) {
			assert_true(time(NULL) - start < PATIENCE_SECONDS);
			world_settle(world);
		}
		assert_int_equal(wc.status, UROCE_WC_SUCCESS);
	}
	EXPECT_COUNTER(far, "syncs", PIPELINES);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		OWNING_TEST(region_is_open_on_all_pipelines_until_it_changes_or_goes),
		OWNING_TEST(type_1_window_is_bound_on_one_pipeline_and_unbound_on_another),
		OWNING_TEST(type_2_window_moves_to_a_qp_on_another_pipeline),
		OWNING_TEST(fast_region_is_invalidated_from_any_pipeline_by_either_end),
		OWNING_TEST(invalidation_stops_a_write_half_way_on_another_pipeline),
		OWNING_TEST(invalidation_does_not_wait_for_a_pipeline_that_nobody_polls),
		OWNING_TEST(region_with_dif_serves_only_the_pipeline_that_registered_it),
		OWNING_TEST(deregistration_waits_for_the_mbufs_of_every_pipeline),
		OWNING_TEST(persistent_flush_is_answered_on_every_pipeline),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
