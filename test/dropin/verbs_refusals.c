/* SPDX-License-Identifier: BSD-3-Clause */
/* What uroce lacks, and vendors' libraries that are handed its device. */
#include "verbs_rig.h"

#include <infiniband/efadv.h>
#include <infiniband/mlx5dv.h>

static void
imports_are_refused(void **state)
{
	(void)state;
	assert_refused(ibv_import_device(left.context->cmd_fd), EOPNOTSUPP);
	assert_refused(ibv_import_pd(left.context, right.pd->handle), EOPNOTSUPP);
	assert_refused(ibv_import_mr(left.pd, right.mr->handle), EOPNOTSUPP);
	assert_refused(ibv_import_dm(left.context, 0), EOPNOTSUPP);
	ibv_unimport_mr(left.mr);
	ibv_unimport_pd(left.pd);
	ibv_unimport_dm(&(struct ibv_dm){ .context = left.context });
	post_signaled(&left, left.qp, write_with(right.mr->rkey));
	await_completion(left.cq, IBV_WC_SUCCESS);
}

static void
other_kinds_of_memory_are_refused(void **state)
{
	struct ibv_sge sge = word_of(&left, 0);

	(void)state;
	assert_refused(ibv_reg_dmabuf_mr(left.pd, 0, 8, 0, -1, 0), EOPNOTSUPP);
	assert_refused(ibv_alloc_null_mr(left.pd), EOPNOTSUPP);
	assert_refused(ibv_alloc_dm(left.context, &(struct ibv_alloc_dm_attr){ .length = 8 }),
		       EOPNOTSUPP);
	assert_int_equal(ibv_advise_mr(left.pd, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, &sge, 1), EFAULT);
}

static void
other_kinds_of_queue_are_refused(void **state)
{
	struct ibv_qp_init_attr_ex raw = qp_description(&left, IBV_QPT_RAW_PACKET);
	struct ibv_qp_init_attr_ex reading = qp_description(&left, IBV_QPT_UD);
	struct ibv_srq_init_attr_ex tags = { .comp_mask = IBV_SRQ_INIT_ATTR_TYPE,
					     .srq_type = IBV_SRQT_TM };
	struct ibv_cq_init_attr_ex vlans = { .cqe = 1, .wc_flags = IBV_WC_EX_WITH_CVLAN };

	(void)state;
	reading.send_ops_flags |= IBV_QP_EX_WITH_RDMA_READ;
	assert_refused(ibv_create_qp_ex(left.context, &raw), EOPNOTSUPP);
	assert_refused(ibv_create_qp_ex(left.context, &reading), EOPNOTSUPP);
	assert_refused(ibv_create_srq_ex(left.context, &tags), EOPNOTSUPP);
	assert_refused(ibv_create_cq_ex(left.context, &vlans), EOPNOTSUPP);
	assert_refused(ibv_create_wq(left.context, &(struct ibv_wq_init_attr){ 0 }), EOPNOTSUPP);
	assert_refused(ibv_create_rwq_ind_table(left.context, NULL), EOPNOTSUPP);
	assert_refused(ibv_create_counters(left.context, NULL), EOPNOTSUPP);
	assert_refused(ibv_create_flow(left.qp, &(struct ibv_flow_attr){ 0 }), EOPNOTSUPP);
	assert_refused(ibv_create_flow_action_esp(left.context, NULL), EOPNOTSUPP);
}

static void
tuning_is_refused(void **state)
{
	struct ibv_ah_attr address = own_address();
	struct ibv_ece ece = { 0 };
	uint8_t mac[ETHERNET_LL_SIZE];

	(void)state;
	assert_int_equal(ibv_query_ece(left.qp, &ece), EOPNOTSUPP);
	assert_int_equal(ibv_set_ece(left.qp, &ece), EOPNOTSUPP);
	assert_int_equal(ibv_modify_cq(left.cq, &(struct ibv_modify_cq_attr){ 0 }), EOPNOTSUPP);
	assert_int_equal(ibv_resolve_eth_l2_from_gid(left.context, &address, mac, NULL),
			 -EOPNOTSUPP);
	assert_int_equal(ibv_get_device_index(left.context->device), 0);
}

static void
vendors_find_that_the_device_is_not_theirs(void **state)
{
	struct efadv_device_attr efa;

	(void)state;
	assert_false(mlx5dv_is_supported(left.context->device));
	assert_int_equal(mlx5dv_query_device(left.context, &(struct mlx5dv_context){ 0 }),
			 EOPNOTSUPP);
	assert_refused(mlx5dv_open_device(left.context->device, &(struct mlx5dv_context_attr){ 0 }),
		       EOPNOTSUPP);
	assert_int_equal(efadv_query_device(left.context, &efa, sizeof(efa)), EOPNOTSUPP);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(imports_are_refused),
		RIG_TEST(other_kinds_of_memory_are_refused),
		RIG_TEST(other_kinds_of_queue_are_refused),
		RIG_TEST(tuning_is_refused),
		RIG_TEST(vendors_find_that_the_device_is_not_theirs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
