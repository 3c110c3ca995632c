/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory windows of both types. The far node binds them to its `in` area. */
#include "fixture/keys.h"

enum {
	START = 1000,
	LENGTH = 600,
	BINDABLE = UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_MW_BIND,
};

static struct node *near, *far;
static struct uroce_mr *region;
static struct uroce_mw *window;
static enum uroce_mw_type type;

static void
open_window(void **state, enum uroce_mw_type window_type)
{
	destroy_owned();
	near = world_open_pair(state, NULL)->nodes;
	far = near + 1;
	type = window_type;
	region = OWN(uroce_reg_mr(far->pd, far->in, AREA_SIZE, BINDABLE));
	window = OWN(uroce_alloc_mw(far->pd, type));
}

static struct uroce_mw_bind_info
part_at(uint32_t offset)
{
	return (struct uroce_mw_bind_info){ region, (uintptr_t)far->in + offset, LENGTH,
					    ACCESS_REMOTE };
}

static uint32_t
bind_to(struct uroce_mw_bind_info info)
{
	EXPECT_OK(post_bind(far->qp, 9, window, type, info));
	EXPECT_DONE(far, 9, BIND_MW);
	return uroce_mw_rkey(window);
}

/* One WRITE of the pattern over a connection of its own, or else over the nodes'. */
static enum uroce_wc_status
write_status(struct uroce_qp *qp, uint32_t rkey, uint64_t addr)
{
	struct uroce_sge sge = { (uintptr_t)near->out, LENGTH, near->lkey };
	const struct uroce_send_wr wr = { .sg_list = &sge,
					  .num_sge = 1,
					  .wr.rdma = { addr, rkey } };
	struct uroce_wc wc;

	if (!qp) {
		qp = own_qp(near->pd, near->cq, UROCE_QPT_RC);
		connect_qps(qp, own_qp(far->pd, far->cq, UROCE_QPT_RC));
	}
	EXPECT_OK(post_signaled(qp, wr));
	world_settle(near->world);
	assert_int_equal(uroce_poll_cq(near->cq, 1, &wc), 1);
	return wc.status;
}

static void
type_1_moves_with_each_bind_and_its_old_key_dies(void **state)
{
	open_window(state, UROCE_MW_TYPE_1);

	const uint32_t first = bind_to(part_at(0)), second = bind_to(part_at(START));
	const uint64_t in = near->remote_in;

	assert_int_equal(second, uroce_inc_rkey(first));
	assert_int_equal(write_status(NULL, first, in), UROCE_WC_REM_ACCESS_ERR);
	assert_int_equal(write_status(NULL, first, in + START), UROCE_WC_REM_ACCESS_ERR);
	assert_int_equal(write_status(NULL, second, in), UROCE_WC_REM_ACCESS_ERR);
	EXPECT_RECEIVED(far, 0);
	assert_int_equal(write_status(NULL, second, in + START), UROCE_WC_SUCCESS);
	assert_memory_equal(far->in + START, pattern, LENGTH);
}

static void
type_1_outlives_the_qp_that_bound_it(void **state)
{
	open_window(state, UROCE_MW_TYPE_1);

	const uint32_t key = bind_to(part_at(0));

	EXPECT_OK(node_destroy_qp(far, far->qp));
	assert_int_equal(write_status(NULL, key, near->remote_in), UROCE_WC_SUCCESS);
	EXPECT_RECEIVED(far, LENGTH);
}

static void
refused_rebind_leaves_type_1_as_it_was(void **state)
{
	open_window(state, UROCE_MW_TYPE_1);

	const uint32_t key = bind_to(part_at(0));

	EXPECT_OK(post_bind(far->qp, 1, window, type, part_at(AREA_SIZE - LENGTH + 1)));
	EXPECT_FAILED(far, 1, UROCE_WC_MW_BIND_ERR);
	assert_int_equal(write_status(NULL, uroce_inc_rkey(key), near->remote_in),
			 UROCE_WC_REM_ACCESS_ERR);
	assert_int_equal(write_status(NULL, key, near->remote_in), UROCE_WC_SUCCESS);
	EXPECT_REFUSAL(destroy(region), EBUSY, "window");
}

static void
send_behind_a_bind_may_carry_its_key(void **state)
{
	for (enum uroce_mw_type each = UROCE_MW_TYPE_1; each <= UROCE_MW_TYPE_2; each++) {
		open_window(state, each);
		POST_RECV(near, .id = 1);
		EXPECT_OK(post_bind(far->qp, 2, window, type, part_at(0)));
		POST(far, SEND_WITH_IMM, .id = 3, .imm = uroce_mw_rkey(window));
		EXPECT_DONE(near, 1, RECV, .wc_flags = UROCE_WC_WITH_IMM,
			    .imm_data = uroce_mw_rkey(window));
		assert_int_equal(write_status(near->qp, uroce_mw_rkey(window), near->remote_in),
				 UROCE_WC_SUCCESS);
		EXPECT_DONE(far, 2, BIND_MW);
		EXPECT_DONE(far, 3, SEND);
	}
}

static void
type_2_binds_again_only_after_invalidation(void **state)
{
	open_window(state, UROCE_MW_TYPE_2);
	/* Past the wrap of the key's low byte. */
	for (uint32_t i = 0; i < 300; i++) {
		const uint32_t key = bind_to(part_at(i));

		assert_int_equal(write_status(near->qp, key, near->remote_in + i),
				 UROCE_WC_SUCCESS);
		assert_memory_equal(far->in + i, pattern, LENGTH);
		EXPECT_OK(post_invalidate(far->qp, 1, key, 0));
		EXPECT_DONE(far, 1, LOCAL_INV);
	}
	bind_to(part_at(0));
	EXPECT_OK(post_bind(far->qp, 2, window, type, part_at(0)));
	EXPECT_FAILED(far, 2, UROCE_WC_MW_BIND_ERR);
	EXPECT_WORDS(uroce_qp_failure(far->qp), "invalidated first");
}

static void
zero_based_window_starts_at_0_inside_a_region_with_an_iova(void **state)
{
	const uint64_t iova = 0x7000;

	open_window(state, UROCE_MW_TYPE_2);
	region = OWN(uroce_reg_mr_iova(far->pd, far->in, AREA_SIZE, iova, BINDABLE));

	const uint32_t key = bind_to((struct uroce_mw_bind_info){
		region, iova + START, LENGTH + 1, ACCESS_REMOTE | UROCE_ACCESS_ZERO_BASED });

	assert_int_equal(write_status(near->qp, key, 1), UROCE_WC_SUCCESS);
	assert_int_equal(far->in[START], BLANK);
	assert_memory_equal(far->in + START + 1, pattern, LENGTH);
	assert_int_equal(write_status(near->qp, key, iova + START), UROCE_WC_REM_ACCESS_ERR);
}

static void
region_stays_while_a_window_is_bound(void **state)
{
	open_window(state, UROCE_MW_TYPE_2);

	const uint32_t key = bind_to(part_at(0));

	EXPECT_REFUSAL(destroy(region), EBUSY, "window");
	EXPECT_REFUSAL(uroce_rereg_mr(region, UROCE_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, 0),
		       EBUSY, "window");
	assert_int_equal(write_status(near->qp, key, near->remote_in), UROCE_WC_SUCCESS);
	/* Twice, which must not count twice. */
	for (int i = 0; i < 2; i++) {
		EXPECT_OK(post_invalidate(far->qp, 1, key, 0));
		EXPECT_DONE(far, 1, LOCAL_INV);
	}
	EXPECT_OK(destroy(region));
}

static void
region_is_free_once_its_windows_have_moved_unbound_or_gone(void **state)
{
	open_window(state, UROCE_MW_TYPE_1);

	struct uroce_mr *first = region;

	bind_to(part_at(0));
	region = OWN(uroce_reg_mr(far->pd, far->in, AREA_SIZE, BINDABLE));
	bind_to(part_at(0));
	EXPECT_OK(destroy(first));
	EXPECT_REFUSAL(destroy(region), EBUSY, "window");
	bind_to((struct uroce_mw_bind_info){ 0 });
	EXPECT_OK(destroy(region));

	region = OWN(uroce_reg_mr(far->pd, far->in, AREA_SIZE, BINDABLE));
	bind_to(part_at(0));
	EXPECT_OK(destroy(window));
	EXPECT_OK(destroy(region));
}

static void
window_keeps_its_domain_busy(void **state)
{
	open_window(state, UROCE_MW_TYPE_1);

	struct uroce_pd *pd = OWN(uroce_alloc_pd(far->device));

	window = OWN(uroce_alloc_mw(pd, type));
	assert_int_equal(destroy(pd), -EBUSY);
	EXPECT_OK(destroy(window));
	EXPECT_OK(destroy(pd));
}

enum bad_bind {
	STARTS_BEFORE,
	ENDS_PAST,
	LENGTH_WRAPS,
	NOT_BINDABLE,
	NOT_WRITABLE,
	REGION_OF_OTHER_PD,
	WINDOW_OF_OTHER_PD,
	FAST_REGION,
	REGION_GONE,
	WINDOW_GONE,
	BAD_BINDS
};

static struct uroce_mw_bind_info
spoil(enum bad_bind bad)
{
	struct uroce_pd *other = OWN(uroce_alloc_pd(far->device));
	struct uroce_mw_bind_info info = part_at(bad == ENDS_PAST ? AREA_SIZE - LENGTH + 1 : 0);

	info.addr -= bad == STARTS_BEFORE;
	if (bad == LENGTH_WRAPS)
		info.length = UINT64_MAX;
	if (bad == NOT_BINDABLE)
		info.mr = OWN(uroce_reg_mr(far->pd, far->in, LENGTH, ACCESS_ALL));
	if (bad == NOT_WRITABLE)
		info.mr = OWN(uroce_reg_mr(far->pd, far->in, LENGTH, UROCE_ACCESS_MW_BIND));
	if (bad == REGION_OF_OTHER_PD)
		info.mr = OWN(uroce_reg_mr(other, far->in, LENGTH, BINDABLE));
	if (bad == WINDOW_OF_OTHER_PD)
		window = OWN(uroce_alloc_mw(other, type));
	if (bad == FAST_REGION)
		info.mr = OWN(uroce_alloc_mr(far->pd, 1));
	return info;
}

static void
bad_bind_fails_the_qp_and_opens_nothing(void **state)
{
	for (int i = 0; i < 2 * BAD_BINDS; i++) {
		const enum bad_bind bad = i / 2;

		open_window(state, UROCE_MW_TYPE_1 + i % 2);

		const struct uroce_mw_bind_info info = spoil(bad);

		EXPECT_OK(post_bind(far->qp, bad, window, type, info));
		POST(far, RDMA_WRITE, .id = 99, .length = 8);

		const uint32_t key = uroce_mw_rkey(window);

		if (bad == REGION_GONE || bad == WINDOW_GONE)
			EXPECT_OK(destroy(bad == REGION_GONE ? (void *)region : window));
		EXPECT_FAILED(far, bad, UROCE_WC_MW_BIND_ERR);
		EXPECT_FLUSHED(far, 99);
		assert_int_equal(write_status(NULL, key, near->remote_in), UROCE_WC_REM_ACCESS_ERR);
		EXPECT_RECEIVED(far, 0);
		EXPECT_RECEIVED(near, 0);
		if (bad != REGION_GONE)
			EXPECT_OK(destroy(region));
	}
}

static void
read_only_region_takes_a_read_only_window(void **state)
{
	open_window(state, UROCE_MW_TYPE_1);
	region = OWN(uroce_reg_mr(far->pd, far->out, LENGTH, UROCE_ACCESS_MW_BIND));

	const uint32_t key = bind_to((struct uroce_mw_bind_info){ region, near->remote_out, LENGTH,
								  UROCE_ACCESS_REMOTE_READ });

	POST(near, RDMA_READ, .id = 1, .length = LENGTH, .rkey = key);
	EXPECT_DONE(near, 1, RDMA_READ, .byte_len = LENGTH);
	EXPECT_RECEIVED(near, LENGTH);
}

static void
type_2_bind_takes_only_the_low_byte_of_its_key(void **state)
{
	open_window(state, UROCE_MW_TYPE_2);

	struct uroce_mw *other = OWN(uroce_alloc_mw(far->pd, UROCE_MW_TYPE_2));
	const uint32_t rests[] = { 0, 0xffffff00, uroce_mw_rkey(other) & ~0xffU };

	for (size_t i = 0; i < RTE_DIM(rests); i++) {
		const uint32_t key = uroce_inc_rkey(uroce_mw_rkey(window));
		const struct uroce_send_wr bind = { .opcode = UROCE_WR_BIND_MW,
						    .bind_mw = { window, rests[i] | (key & 0xff),
								 part_at(0) } };

		EXPECT_OK(post_signaled(far->qp, bind));
		EXPECT_DONE(far, 0, BIND_MW);
		assert_int_equal(uroce_mw_rkey(window), key);
		assert_int_equal(write_status(near->qp, key, near->remote_in), UROCE_WC_SUCCESS);
		EXPECT_OK(post_invalidate(far->qp, 1, key, 0));
		EXPECT_DONE(far, 1, LOCAL_INV);
	}
}

static void
malformed_bind_is_refused_at_the_call_and_keeps_the_key(void **state)
{
	open_window(state, UROCE_MW_TYPE_1);

	struct uroce_mw *second = OWN(uroce_alloc_mw(far->pd, UROCE_MW_TYPE_2));
	const uint32_t key = uroce_mw_rkey(window), second_key = uroce_mw_rkey(second);
	struct uroce_mw_bind_info info = part_at(0);

	EXPECT_NULL(uroce_alloc_mw(far->pd, 3), EINVAL, "type");
	EXPECT_REFUSAL(post_bind(far->qp, 0, window, UROCE_MW_TYPE_2, info), EINVAL, "type 1");
	EXPECT_REFUSAL(post_bind(far->qp, 0, second, UROCE_MW_TYPE_1, info), EINVAL, "type 2");
	EXPECT_REFUSAL(post_bind(near->qp, 0, window, type, info), EINVAL, "device");
	info.mw_access_flags = UROCE_ACCESS_ZERO_BASED;
	EXPECT_REFUSAL(post_bind(far->qp, 0, window, type, info), EINVAL, "flags");
	info.mw_access_flags = UROCE_ACCESS_FLUSH_PERSISTENT;
	EXPECT_REFUSAL(post_bind(far->qp, 0, second, UROCE_MW_TYPE_2, info), EINVAL, "flags");
	info = (struct uroce_mw_bind_info){ 0 };
	EXPECT_REFUSAL(post_bind(far->qp, 0, second, UROCE_MW_TYPE_2, info), EINVAL, "length");
	info.length = 1;
	EXPECT_REFUSAL(post_bind(far->qp, 0, window, type, info), EINVAL, "region");
	assert_int_equal(uroce_mw_rkey(window), key);
	assert_int_equal(uroce_mw_rkey(second), second_key);
	EXPECT_NO_COMPLETION(far);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		OWNING_TEST(type_1_moves_with_each_bind_and_its_old_key_dies),
		OWNING_TEST(type_1_outlives_the_qp_that_bound_it),
		OWNING_TEST(refused_rebind_leaves_type_1_as_it_was),
		OWNING_TEST(send_behind_a_bind_may_carry_its_key),
		OWNING_TEST(type_2_binds_again_only_after_invalidation),
		OWNING_TEST(zero_based_window_starts_at_0_inside_a_region_with_an_iova),
		OWNING_TEST(region_stays_while_a_window_is_bound),
		OWNING_TEST(region_is_free_once_its_windows_have_moved_unbound_or_gone),
		OWNING_TEST(window_keeps_its_domain_busy),
		OWNING_TEST(bad_bind_fails_the_qp_and_opens_nothing),
		OWNING_TEST(read_only_region_takes_a_read_only_window),
		OWNING_TEST(type_2_bind_takes_only_the_low_byte_of_its_key),
		OWNING_TEST(malformed_bind_is_refused_at_the_call_and_keeps_the_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
