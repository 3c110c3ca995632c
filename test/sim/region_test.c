/* SPDX-License-Identifier: BSD-3-Clause */
/* How a region's addresses lead to memory: an iova, re-registration and page lists. */
#include "fixture/keys.h"

#define IOVA UINT64_C(0x500000000)

enum {
	LENGTH = 1500
};

/* Out of order, of uneven sizes, one of them empty; LENGTH in all. */
static const struct {
	uint32_t offset, length;
} layout[] = { { 9000, 1 }, { 100, 255 }, { 0, 0 }, { 5001, 700 }, { 400, 31 }, { 2000, 513 } };

static struct node *near, *far;

static void
open_nodes(void **state, enum sim_link_kind kind)
{
	struct setup setup = default_setup;

	setup.link.kind = kind;
	setup.qp.path_mtu = kind == SIM_LINK_NIC ? UROCE_MTU_4096 : UROCE_MTU_256;
	destroy_owned();
	near = world_open_pair(state, &setup)->nodes;
	far = near + 1;
}

static void
post_transfer(enum uroce_wr_opcode opcode, struct uroce_sge local, uint64_t addr, uint32_t rkey)
{
	EXPECT_OK(post_signaled(near->qp, (struct uroce_send_wr){ .opcode = opcode,
								  .sg_list = &local,
								  .num_sge = 1,
								  .wr.rdma = { addr, rkey } }));
}

static void
iova_and_zero_based_addresses_hold_for_both_keys(void **state)
{
	const struct {
		uint64_t iova;
		unsigned int flag;
		uint64_t first;
	} cases[] = {
		{ IOVA + 3, 0, IOVA + 3 },
		{ 0, 0, 0 },
		{ IOVA, UROCE_ACCESS_ZERO_BASED, 0 },
		{ 0 - (uint64_t)LENGTH, 0, 0 - (uint64_t)LENGTH },
	};

	for (size_t i = 0; i < 2 * RTE_DIM(cases); i++) {
		const uint64_t iova = cases[i / 2].iova, first = cases[i / 2].first;
		const unsigned int access = ACCESS_ALL | cases[i / 2].flag;

		open_nodes(state, i % 2 ? SIM_LINK_NIC : SIM_LINK_VIRTUAL);

		struct uroce_mr *from =
			OWN(uroce_reg_mr_iova(near->pd, near->out, LENGTH, iova, access));
		struct uroce_mr *to =
			OWN(uroce_reg_mr_iova(far->pd, far->in, LENGTH, iova, access));

		post_transfer(UROCE_WR_RDMA_WRITE,
			      (struct uroce_sge){ first, LENGTH, uroce_mr_lkey(from) }, first,
			      uroce_mr_rkey(to));
		EXPECT_DONE(near, 0, RDMA_WRITE);
		EXPECT_RECEIVED(far, LENGTH);
	}
	EXPECT_NULL(uroce_reg_mr_iova(far->pd, far->in, 9, 0 - UINT64_C(8), 0), EINVAL, "wrap");
}

static void
atomic_is_refused_where_the_iova_hides_a_misaligned_word(void **state)
{
	open_nodes(state, SIM_LINK_VIRTUAL);

	struct uroce_mr *mr = OWN(uroce_reg_mr_iova(far->pd, far->in + 4, 8, IOVA, ACCESS_ALL));

	POST(near, ATOMIC_FETCH_AND_ADD, .remote = IOVA, .rkey = uroce_mr_rkey(mr),
	     .compare_add = 1);
	EXPECT_FAILED(near, 0, UROCE_WC_REM_INV_REQ_ERR);
	EXPECT_RECEIVED(far, 0);
}

static void
reregistration_moves_the_key_to_other_memory(void **state)
{
	open_nodes(state, SIM_LINK_NIC);

	struct uroce_mr *from = OWN(uroce_reg_mr(near->pd, near->in, 8, 0));
	struct uroce_mr *to = OWN(uroce_reg_mr_iova(far->pd, far->out, 8, IOVA, ACCESS_ALL));
	const uint32_t lkey = uroce_mr_lkey(from), rkey = uroce_mr_rkey(to);

	EXPECT_OK(
		uroce_rereg_mr(from, UROCE_REREG_MR_CHANGE_TRANSLATION, NULL, near->out, 4096, 0));
	EXPECT_OK(uroce_rereg_mr(to, UROCE_REREG_MR_CHANGE_TRANSLATION, NULL, far->in, 4096, 0));
	assert_int_equal(uroce_mr_rkey(to), rkey);
	POST(near, RDMA_WRITE, .id = 1, .length = 4096, .lkey = lkey, .rkey = rkey);
	EXPECT_DONE(near, 1, RDMA_WRITE);
	EXPECT_RECEIVED(far, 4096);
	EXPECT_COUNTER(near, "tx_zero_copy", 1);
	POST(near, RDMA_WRITE, .id = 2, .length = 8, .remote = IOVA, .rkey = rkey);
	EXPECT_FAILED(near, 2, UROCE_WC_REM_ACCESS_ERR);
}

static void
reregistration_changes_rights_and_keeps_the_iova(void **state)
{
	open_nodes(state, SIM_LINK_VIRTUAL);

	struct uroce_mr *mr = OWN(uroce_reg_mr_iova(far->pd, far->out, LENGTH, IOVA,
						    ACCESS_ALL & ~UROCE_ACCESS_REMOTE_READ));

	EXPECT_OK(uroce_rereg_mr(mr, UROCE_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
				 UROCE_ACCESS_REMOTE_READ));
	POST(near, RDMA_READ, .id = 1, .length = LENGTH, .remote = IOVA, .rkey = uroce_mr_rkey(mr));
	EXPECT_DONE(near, 1, RDMA_READ, .byte_len = LENGTH);
	EXPECT_RECEIVED(near, LENGTH);
	POST(near, RDMA_WRITE, .id = 2, .length = 8, .remote = IOVA, .rkey = uroce_mr_rkey(mr));
	EXPECT_FAILED(near, 2, UROCE_WC_REM_ACCESS_ERR);
}

static void
reregistration_hands_the_region_to_another_domain(void **state)
{
	open_nodes(state, SIM_LINK_VIRTUAL);

	struct uroce_pd *before = OWN(uroce_alloc_pd(far->device));
	struct uroce_pd *after = OWN(uroce_alloc_pd(far->device));
	struct uroce_mr *mr = OWN(uroce_reg_mr(before, far->in, LENGTH, ACCESS_ALL));

	EXPECT_OK(uroce_rereg_mr(mr, UROCE_REREG_MR_CHANGE_PD, far->pd, NULL, 0, 0));
	EXPECT_OK(destroy(before));
	POST(near, RDMA_WRITE, .id = 1, .length = 8, .rkey = uroce_mr_rkey(mr));
	EXPECT_DONE(near, 1, RDMA_WRITE);
	EXPECT_OK(uroce_rereg_mr(mr, UROCE_REREG_MR_CHANGE_PD, after, NULL, 0, 0));
	assert_int_equal(destroy(after), -EBUSY);
	POST(near, RDMA_WRITE, .id = 2, .length = LENGTH, .rkey = uroce_mr_rkey(mr));
	EXPECT_FAILED(near, 2, UROCE_WC_REM_ACCESS_ERR);
	EXPECT_RECEIVED(far, 8);
}

static void
refused_reregistration_changes_nothing(void **state)
{
	const unsigned int moves = UROCE_REREG_MR_CHANGE_TRANSLATION;

	open_nodes(state, SIM_LINK_NIC);

	struct uroce_mr *mr = OWN(uroce_reg_mr(far->pd, far->in, LENGTH, ACCESS_ALL));
	struct uroce_mr *fast = OWN(uroce_alloc_mr(far->pd, 1));

	EXPECT_REFUSAL(uroce_rereg_mr(mr, 0, NULL, NULL, 0, 0), EINVAL, "flags");
	EXPECT_REFUSAL(uroce_rereg_mr(mr, 8, NULL, NULL, 0, 0), EINVAL, "flags");
	EXPECT_REFUSAL(uroce_rereg_mr(mr, moves, NULL, far->in, 0, 0), EINVAL, "length");
	EXPECT_REFUSAL(uroce_rereg_mr(mr, moves, NULL, NULL, 8, 0), EFAULT, "mapped");
	EXPECT_REFUSAL(uroce_rereg_mr(mr, UROCE_REREG_MR_CHANGE_PD, near->pd, NULL, 0, 0), EINVAL,
		       "device");
	EXPECT_REFUSAL(uroce_rereg_mr(mr, moves | UROCE_REREG_MR_CHANGE_ACCESS, NULL, far->out, 8,
				      UROCE_ACCESS_REMOTE_WRITE),
		       EINVAL, "LOCAL_WRITE");
	EXPECT_REFUSAL(uroce_rereg_mr(fast, moves, NULL, far->in, 8, 0), EINVAL, "FAST_REG");
	POST(near, RDMA_WRITE, .length = LENGTH, .rkey = uroce_mr_rkey(mr));
	EXPECT_DONE(near, 0, RDMA_WRITE);
	EXPECT_RECEIVED(far, LENGTH);
}

/* The link reads late, so a buffer that it still held would arrive overwritten. */
static void
old_memory_is_free_when_reregistration_returns(void **state)
{
	struct setup setup = default_setup;

	setup.link.kind = SIM_LINK_NIC;
	setup.link.tx_delay_ns = 10 * US;
	setup.qp.path_mtu = UROCE_MTU_4096;
	near = world_open_pair(state, &setup)->nodes;
	far = near + 1;
	world_run(near->world, 100 * US);

	struct uroce_mr *mr = OWN(uroce_reg_mr(near->pd, near->out, 4096, 0));

	POST(near, RDMA_WRITE, .length = 4096, .lkey = uroce_mr_lkey(mr));
	EXPECT_COUNTER(near, "tx_zero_copy", 1);
	sim_wire_set_tick(near->world->wire, US);
	EXPECT_OK(uroce_rereg_mr(mr, UROCE_REREG_MR_CHANGE_TRANSLATION, NULL, near->in, 8, 0));
	sim_wire_set_tick(near->world->wire, 0);
	memset(near->out, 0, 4096);
	world_run(near->world, 100 * US);
	EXPECT_DONE(near, 0, RDMA_WRITE);
	EXPECT_RECEIVED(far, 4096);
}

static uint32_t
register_layout(struct node *node, unsigned int access)
{
	struct uroce_mr *mr = OWN(uroce_alloc_mr(node->pd, RTE_DIM(layout)));
	struct uroce_sge pages[RTE_DIM(layout)];
	struct uroce_fast_reg attr = {
		.page_count = RTE_DIM(pages), .pages = pages, .iova = IOVA, .access = access
	};

	for (size_t i = 0; i < RTE_DIM(layout); i++)
		pages[i] =
			(struct uroce_sge){ (uintptr_t)node->in + layout[i].offset,
					    layout[i].length, layout[i].length ? node->lkey : 0 };
	EXPECT_OK(post_fast_reg(node->qp, 9, mr, &attr));
	EXPECT_DONE(node, 9, FAST_REG);
	assert_int_equal(uroce_mr_lkey(mr), attr.key);
	assert_int_equal(uroce_mr_rkey(mr), attr.key);
	return attr.key;
}

/* The pages hold the pattern, and nothing else of `in` has changed. Blanks them again. */
static void
expect_layout(struct node *node)
{
	for (size_t i = 0, at = 0; i < RTE_DIM(layout); at += layout[i++].length) {
		assert_memory_equal(node->in + layout[i].offset, pattern + at, layout[i].length);
		memset(node->in + layout[i].offset, BLANK, layout[i].length);
	}
	EXPECT_RECEIVED(node, 0);
}

static void
uneven_pages_act_as_one_range_for_the_peer(void **state)
{
	for (int is_zero_based = 0; is_zero_based < 2; is_zero_based++) {
		open_nodes(state, is_zero_based ? SIM_LINK_NIC : SIM_LINK_VIRTUAL);

		const uint64_t first = is_zero_based ? 0 : IOVA;
		const uint32_t key = register_layout(
			far, ACCESS_ALL | (is_zero_based ? UROCE_ACCESS_ZERO_BASED : 0));

		post_transfer(UROCE_WR_RDMA_WRITE,
			      (struct uroce_sge){ (uintptr_t)near->out, LENGTH, near->lkey }, first,
			      key);
		EXPECT_DONE(near, 0, RDMA_WRITE);
		for (uint32_t skipped = 0; skipped < LENGTH; skipped++) {
			const uint32_t rest = LENGTH - skipped;

			post_transfer(UROCE_WR_RDMA_READ,
				      (struct uroce_sge){ (uintptr_t)near->in, rest, near->lkey },
				      first + skipped, key);
			EXPECT_DONE(near, 0, RDMA_READ, .byte_len = rest);
			assert_memory_equal(near->in, pattern + skipped, rest);
		}
		expect_layout(far);
	}
}

static void
uneven_pages_act_as_one_range_for_local_work(void **state)
{
	for (enum sim_link_kind kind = 0; kind < SIM_LINK_KINDS; kind++) {
		open_nodes(state, kind);

		struct uroce_sge all = { IOVA, LENGTH,
					 register_layout(near, UROCE_ACCESS_LOCAL_WRITE) };

		post_transfer(UROCE_WR_RDMA_READ, all, near->remote_out, near->remote_key);
		EXPECT_DONE(near, 0, RDMA_READ, .byte_len = LENGTH);
		post_transfer(UROCE_WR_RDMA_WRITE, all, near->remote_in, near->remote_key);
		EXPECT_DONE(near, 0, RDMA_WRITE);
		EXPECT_RECEIVED(far, LENGTH);
		expect_layout(near);

		EXPECT_OK(uroce_post_recv(
			near->qp, &(struct uroce_recv_wr){ .sg_list = &all, .num_sge = 1 }, NULL));
		POST(far, SEND, .length = LENGTH);
		EXPECT_DONE(near, 0, RECV, .byte_len = LENGTH);
		expect_layout(near);
	}
}

static void
atomic_across_two_pages_is_refused(void **state)
{
	open_nodes(state, SIM_LINK_VIRTUAL);
	POST(near, ATOMIC_FETCH_AND_ADD, .remote = IOVA, .rkey = register_layout(far, ACCESS_ALL),
	     .compare_add = 1);
	EXPECT_FAILED(near, 0, UROCE_WC_REM_INV_REQ_ERR);
	EXPECT_RECEIVED(far, 0);
}

enum bad_pages {
	PAST_THE_REGION,
	UNKNOWN_KEY,
	NOT_WRITABLE,
	PAGE_OF_OTHER_PD,
	REGION_OF_OTHER_PD,
	PAGE_OF_A_FAST_REGION,
	STILL_VALID,
	IOVA_WRAPS,
	BAD_PAGES
};

static struct uroce_sge
second_page(enum bad_pages bad, struct uroce_pd *other)
{
	const uint64_t addr = (uintptr_t)far->in;

	if (bad == PAGE_OF_A_FAST_REGION)
		return (struct uroce_sge){ IOVA, 8, register_layout(far, ACCESS_ALL) };

	struct uroce_mr *mr = OWN(uroce_reg_mr(bad == PAGE_OF_OTHER_PD ? other : far->pd, far->in,
					       8, bad == NOT_WRITABLE ? 0 : ACCESS_ALL));

	return (struct uroce_sge){ addr + (bad == PAST_THE_REGION), 8,
				   uroce_mr_lkey(mr) ^ (bad == UNKNOWN_KEY) };
}

static void
bad_page_list_fails_the_qp_and_opens_nothing(void **state)
{
	for (enum bad_pages bad = 0; bad < BAD_PAGES; bad++) {
		open_nodes(state, SIM_LINK_VIRTUAL);

		struct uroce_pd *other = OWN(uroce_alloc_pd(far->device));
		struct uroce_mr *mr =
			OWN(uroce_alloc_mr(bad == REGION_OF_OTHER_PD ? other : far->pd, 2));
		struct uroce_qp *binder = own_qp(far->pd, far->cq, UROCE_QPT_RC);
		const struct uroce_sge pages[] = { { near->remote_in, 8, far->lkey },
						   second_page(bad, other) };
		struct uroce_fast_reg attr = { .page_count = 2,
					       .pages = pages,
					       .iova = bad == IOVA_WRAPS ? 0 - UINT64_C(8) : IOVA,
					       .access = ACCESS_ALL };

		connect_qps(binder, binder);
		if (bad == STILL_VALID) {
			EXPECT_OK(post_fast_reg(binder, 9, mr, &attr));
			EXPECT_DONE(far, 9, FAST_REG);
			attr.key = 0;
		}
		EXPECT_OK(post_fast_reg(binder, bad, mr, &attr));
		EXPECT_FAILED(far, bad, UROCE_WC_MW_BIND_ERR);
		POST(near, RDMA_WRITE, .length = 8, .remote = attr.iova, .rkey = attr.key);
		EXPECT_FAILED(near, 0, UROCE_WC_REM_ACCESS_ERR);
		EXPECT_RECEIVED(far, 0);
	}
}

static void
malformed_fast_registration_is_refused_at_the_call(void **state)
{
	struct uroce_device_attr limits = { .size = sizeof(limits) };

	open_nodes(state, SIM_LINK_VIRTUAL);
	EXPECT_OK(uroce_query_device(far->device, &limits));
	EXPECT_NULL(uroce_alloc_mr(far->pd, 0), EINVAL, "max_pages");
	EXPECT_NULL(uroce_alloc_mr(far->pd, limits.max_fast_reg_pages + 1), EINVAL, "max_pages");
	OWN(uroce_alloc_mr(far->pd, limits.max_fast_reg_pages));

	struct uroce_mr *mr = OWN(uroce_alloc_mr(far->pd, 1));
	const struct uroce_sge page = { near->remote_in, 8, far->lkey };
	const uint32_t key = uroce_mr_rkey(mr);
	const struct {
		struct uroce_fast_reg attr;
		const char *words;
	} cases[] = {
		{ { .pages = &page }, "page_count" },
		{ { .pages = &page, .page_count = 2 }, "page_count" },
		{ { .pages = &page, .page_count = 1, .access = ACCESS_REMOTE }, "LOCAL_WRITE" },
		{ { .pages = &page, .page_count = 1, .access = UROCE_ACCESS_MW_BIND }, "flags" },
		{ { .pages = &page, .page_count = 1, .access = UROCE_ACCESS_FLUSH_PERSISTENT },
		  "flags" },
	};
	struct uroce_fast_reg attr = { .pages = &page, .page_count = 1 };

	EXPECT_REFUSAL(post_fast_reg(near->qp, 0, mr, &attr), EINVAL, "device");
	EXPECT_REFUSAL(post_fast_reg(far->qp, 0, far->mrs[0], &attr), EINVAL, "uroce_alloc_mr");
	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		attr = cases[i].attr;
		EXPECT_REFUSAL(post_fast_reg(far->qp, 0, mr, &attr), EINVAL, cases[i].words);
	}
	assert_int_equal(uroce_mr_rkey(mr), key);
	EXPECT_NO_COMPLETION(far);
}

static void
fast_registration_takes_only_the_low_byte_of_its_key(void **state)
{
	struct uroce_device_attr limits = { .size = sizeof(limits) };

	open_nodes(state, SIM_LINK_VIRTUAL);
	EXPECT_OK(uroce_query_device(far->device, &limits));
	EXPECT_NULL(uroce_alloc_mr(far->pd, 0), EINVAL, "max_pages");
	EXPECT_NULL(uroce_alloc_mr(far->pd, limits.max_fast_reg_pages + 1), EINVAL, "max_pages");
	OWN(uroce_alloc_mr(far->pd, limits.max_fast_reg_pages));

	struct uroce_mr *mr = OWN(uroce_alloc_mr(far->pd, 1));
	const struct uroce_sge page = { near->remote_in, 8, far->lkey };
	const uint32_t key = (uroce_mr_rkey(mr) & ~0xffU) | 0x5a;
	struct uroce_fast_reg attr = {
		.pages = &page, .page_count = 1, .iova = 0x1000, .access = ACCESS_ALL, .key = 0x5a
	};

	EXPECT_OK(post_fast_reg(far->qp, 1, mr, &attr));
	EXPECT_DONE(far, 1, FAST_REG);
	assert_int_equal(uroce_mr_rkey(mr), key);
	POST(near, RDMA_WRITE, .id = 2, .length = 8, .remote = attr.iova, .rkey = key);
	EXPECT_DONE(near, 2, RDMA_WRITE);
	EXPECT_RECEIVED(far, 8);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		OWNING_TEST(iova_and_zero_based_addresses_hold_for_both_keys),
		OWNING_TEST(atomic_is_refused_where_the_iova_hides_a_misaligned_word),
		OWNING_TEST(reregistration_moves_the_key_to_other_memory),
		OWNING_TEST(reregistration_changes_rights_and_keeps_the_iova),
		OWNING_TEST(reregistration_hands_the_region_to_another_domain),
		OWNING_TEST(refused_reregistration_changes_nothing),
		OWNING_TEST(old_memory_is_free_when_reregistration_returns),
		OWNING_TEST(uneven_pages_act_as_one_range_for_the_peer),
		OWNING_TEST(uneven_pages_act_as_one_range_for_local_work),
		OWNING_TEST(atomic_across_two_pages_is_refused),
		OWNING_TEST(bad_page_list_fails_the_qp_and_opens_nothing),
		OWNING_TEST(malformed_fast_registration_is_refused_at_the_call),
		OWNING_TEST(fast_registration_takes_only_the_low_byte_of_its_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
