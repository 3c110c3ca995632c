/* SPDX-License-Identifier: BSD-3-Clause */
/* Work requests and completions, where libibverbs differs from uroce's own calls. */
#include "verbs_rig.h"

#include <arpa/inet.h>
#include <time.h>

static void
link_list(struct ibv_send_wr *list, int count, struct ibv_send_wr model)
{
	for (int i = 0; i < count; i++) {
		list[i] = model;
		list[i].wr_id = i;
		list[i].next = i + 1 < count ? &list[i + 1] : NULL;
	}
}

static void
expect_ids(struct ibv_cq *cq, uint64_t first, uint64_t end)
{
	for (uint64_t id = first; id < end; id++)
		assert_int_equal(await_completion(cq, IBV_WC_SUCCESS).wr_id, id);
}

static void
long_list_stops_at_the_refused_request(void **state)
{
	struct ibv_qp *ud = make_qp(&left, IBV_QPT_UD);
	struct ibv_ah_attr address = own_address();
	struct ibv_send_wr list[DEPTH], *bad = NULL;

	(void)state;
	connect_qp(ud, 0);
	link_list(list, DEPTH,
		  (struct ibv_send_wr){
			  .opcode = IBV_WR_SEND,
			  .send_flags = IBV_SEND_SIGNALED,
			  .wr.ud = { ibv_create_ah(left.pd, &address), ud->qp_num, QKEY } });
	list[40].opcode = IBV_WR_TSO;
	list[75].num_sge = 3;
	assert_int_equal(ibv_post_send(ud, list, &bad), EOPNOTSUPP);
	assert_ptr_equal(bad, &list[40]);
	assert_int_equal(ibv_post_send(ud, bad->next, &bad), EINVAL);
	assert_ptr_equal(bad, &list[75]);
	expect_ids(left.cq, 0, 40);
	expect_ids(left.cq, 41, 75);
}

static void
full_queue_gives_enomem_and_one_poll_takes_all(void **state)
{
	struct ibv_send_wr list[DEPTH + 1], *bad = NULL;
	struct ibv_wc wc[DEPTH + 1];

	(void)state;
	link_list(list, DEPTH + 1, (struct ibv_send_wr){ .send_flags = IBV_SEND_SIGNALED });
	assert_int_equal(ibv_post_send(left.qp, list, &bad), ENOMEM);
	assert_ptr_equal(bad, &list[DEPTH]);
	move_qp(left.qp, IBV_QPS_ERR);
	assert_int_equal(ibv_poll_cq(left.cq, DEPTH + 1, wc), DEPTH);
	for (int i = 0; i < DEPTH; i++) {
		assert_int_equal(wc[i].wr_id, i);
		assert_int_equal(wc[i].qp_num, left.qp->qp_num);
	}
}

static void
read_ignores_the_inline_flag(void **state)
{
	struct ibv_send_wr wr = write_with(right.mr->rkey);

	(void)state;
	right.memory[0] = 77;
	wr.opcode = IBV_WR_RDMA_READ;
	wr.send_flags = IBV_SEND_INLINE;
	post_signaled(&left, left.qp, wr);
	await_completion(left.cq, IBV_WC_SUCCESS);
	assert_int_equal(left.memory[0], 77);
}

static void
build_writes(struct ibv_qp_ex *qp, uint64_t first, uint64_t end)
{
	ibv_wr_start(qp);
	qp->wr_flags = IBV_SEND_SIGNALED;
	for (qp->wr_id = first; qp->wr_id < end; qp->wr_id++) {
		ibv_wr_rdma_write(qp, right.mr->rkey, (uintptr_t)right.memory);
		ibv_wr_set_inline_data(qp, &qp->wr_id, sizeof(qp->wr_id));
	}
}

static void
batch_is_posted_whole_or_not_at_all(void **state)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(left.qp);

	(void)state;
	build_writes(qp, 1000, 1002);
	ibv_wr_abort(qp);
	build_writes(qp, 2000, 2002);
	ibv_wr_set_inline_data(qp, left.memory, MAX_INLINE + 1);
	assert_int_equal(ibv_wr_complete(qp), EINVAL);
	build_writes(qp, 3000, 3000 + 2 * DEPTH);
	assert_int_equal(ibv_wr_complete(qp), ENOMEM);
	build_writes(qp, 0, DEPTH - 1);
	assert_int_equal(ibv_wr_complete(qp), 0);
	build_writes(qp, 4000, 4002);
	assert_int_equal(ibv_wr_complete(qp), ENOMEM);
	build_writes(qp, DEPTH - 1, DEPTH);
	assert_int_equal(ibv_wr_complete(qp), 0);
	expect_ids(left.cq, 0, DEPTH);
	assert_int_equal(right.memory[0], DEPTH - 1);
}

static void
batch_copies_inline_data_at_once(void **state)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(left.qp);
	uint64_t words[] = { 1, 2, 3 };

	(void)state;
	ibv_wr_start(qp);
	ibv_wr_rdma_write(qp, right.mr->rkey, (uintptr_t)right.memory);
	ibv_wr_set_inline_data_list(qp, 2,
				    (struct ibv_data_buf[]){ { &words[1], 8 }, { &words[0], 8 } });
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_atomic_write(qp, right.mr->rkey, (uintptr_t)&right.memory[2], &words[2]);
	memset(words, 0, sizeof(words));
	assert_int_equal(ibv_wr_complete(qp), 0);
	assert_int_equal(await_completion(left.cq, IBV_WC_SUCCESS).opcode, IBV_WC_ATOMIC_WRITE);
	assert_memory_equal(right.memory, ((uint64_t[]){ 2, 1, 3 }), sizeof(words));
}

static void
reset_and_destruction_take_only_their_own_completions(void **state)
{
	struct ibv_qp *qps[] = { left.qp, make_qp(&left, IBV_QPT_RC), make_qp(&left, IBV_QPT_RC) };
	struct ibv_wc wc[6];

	(void)state;
	prepare_qp(qps[1], 0);
	prepare_qp(qps[2], 0);
	for (int i = 0; i < 6; i++) {
		move_qp(qps[i % 3], IBV_QPS_ERR);
		post_receive(&left, qps[i % 3], i);
		move_qp(qps[i % 3], IBV_QPS_ERR);
	}
	move_qp(qps[0], IBV_QPS_RESET);
	assert_int_equal(ibv_destroy_qp(qps[2]), 0);
	assert_int_equal(await_completion(left.cq, IBV_WC_WR_FLUSH_ERR).wr_id, 1);
	assert_int_equal(await_completion(left.cq, IBV_WC_WR_FLUSH_ERR).wr_id, 4);
	assert_int_equal(ibv_poll_cq(left.cq, 6, wc), 0);
}

/* Soft-RoCE has neither XRC nor SQE, so these follow Linux's table of steps. */
static void
steps_of_xrc_and_from_sqe_are_checked_as_by_linux(void **state)
{
	struct ibv_qp *sender = make_qp(&left, IBV_QPT_XRC_SEND), *uc = make_qp(&left, IBV_QPT_UC);
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT,
				    .port_num = 1,
				    .path_mtu = IBV_MTU_1024,
				    .ah_attr = own_address() };
	const int init = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT;
	const int rtr =
		IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;

	(void)state;
	assert_int_equal(ibv_modify_qp(sender, &attr, init), EINVAL);
	assert_int_equal(ibv_modify_qp(sender, &attr, init | IBV_QP_ACCESS_FLAGS), 0);
	assert_int_equal(ibv_modify_qp(uc, &attr, init | IBV_QP_ACCESS_FLAGS), 0);
	attr.qp_state = IBV_QPS_RTR;
	assert_int_equal(ibv_modify_qp(sender, &attr, rtr), 0);
	assert_int_equal(ibv_modify_qp(uc, &attr, rtr), 0);
	attr.qp_state = IBV_QPS_RTS;
	assert_int_equal(ibv_modify_qp(uc, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN), 0);
	post_signaled(&right, uc, write_with(0)); /* with the lkey of another domain */
	await_completion(left.cq, IBV_WC_LOC_PROT_ERR);
	assert_int_equal(ibv_modify_qp(uc, &attr, IBV_QP_STATE | IBV_QP_PATH_MIG_STATE), EINVAL);
	assert_int_equal(ibv_modify_qp(uc, &attr, IBV_QP_STATE | IBV_QP_ACCESS_FLAGS), 0);
}

static uint64_t
device_clock(void)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };

	assert_int_equal(ibv_query_rt_values_ex(left.context, &values), 0);
	return values.raw_clock.tv_nsec;
}

static void
extended_completion_has_both_times(void **state)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = 4,
		.wc_flags = IBV_WC_STANDARD_FLAGS | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP |
			    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK,
	};
	const uint64_t before = device_clock();
	const time_t wall_before = time(NULL);
	struct ibv_cq_ex *cq = ibv_create_cq_ex(right.context, &attr);
	struct ibv_poll_cq_attr poll = { 0 };

	(void)state;
	right.cq = ibv_cq_ex_to_cq(cq);

	struct ibv_qp *sender = make_qp(&left, IBV_QPT_RC), *receiver = make_qp(&right, IBV_QPT_RC);

	connect_qp(sender, receiver->qp_num);
	connect_qp(receiver, sender->qp_num);
	post_receive(&right, receiver, 5);
	assert_int_equal(ibv_start_poll(cq, &poll), ENOENT);
	post_signaled(&left, sender,
		      (struct ibv_send_wr){ .opcode = IBV_WR_SEND_WITH_IMM, .imm_data = 9 });
	await_completion(left.cq, IBV_WC_SUCCESS);
	assert_int_equal(ibv_start_poll(cq, &poll), 0);
	assert_int_equal(cq->wr_id, 5);
	assert_int_equal(ibv_wc_read_imm_data(cq), 9);
	assert_int_equal(ibv_wc_read_byte_len(cq), 8);
	assert_int_equal(ibv_wc_read_qp_num(cq), receiver->qp_num);
	assert_in_range(ibv_wc_read_completion_ts(cq), before, device_clock());
	assert_in_range(ibv_wc_read_completion_wallclock_ns(cq) / 1000000000, wall_before,
			time(NULL) + 1);
	assert_int_equal(ibv_next_poll(cq), ENOENT);
	ibv_end_poll(cq);
}

static void
datagram_to_a_group_can_be_answered(void **state)
{
	struct ibv_qp *asker = make_qp(&left, IBV_QPT_UD), *member = make_qp(&right, IBV_QPT_UD);
	struct ibv_ah_attr group = own_address();
	struct ibv_send_wr wr = { .opcode = IBV_WR_SEND, .wr.ud = { NULL, 0xffffff, QKEY } };

	(void)state;
	connect_qp(asker, 0);
	connect_qp(member, 0);
	inet_pton(AF_INET6, "::ffff:239.1.2.3", &group.grh.dgid);
	assert_int_equal(ibv_attach_mcast(member, &group.grh.dgid, 0), 0);
	post_receive(&right, member, 1);
	post_receive(&left, asker, 2);
	wr.wr.ud.ah = ibv_create_ah(left.pd, &group);
	post_signaled(&left, asker, wr);
	await_completion(left.cq, IBV_WC_SUCCESS);

	struct ibv_wc wc = await_completion(right.cq, IBV_WC_SUCCESS);

	assert_int_equal(wc.sl, 2); /* how UCX knows an IPv4 datagram */
	wr.wr.ud.ah = ibv_create_ah_from_wc(right.pd, &wc, (struct ibv_grh *)right.memory, 1);
	wr.wr.ud.remote_qpn = wc.src_qp;
	post_signaled(&right, member, wr);
	assert_int_equal(await_completion(left.cq, IBV_WC_SUCCESS).src_qp, member->qp_num);
	assert_int_equal(ibv_detach_mcast(member, &group.grh.dgid, 0), 0);
	assert_int_equal(ibv_detach_mcast(member, &group.grh.dgid, 0), EINVAL);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(long_list_stops_at_the_refused_request),
		RIG_TEST(full_queue_gives_enomem_and_one_poll_takes_all),
		RIG_TEST(read_ignores_the_inline_flag),
		RIG_TEST(batch_is_posted_whole_or_not_at_all),
		RIG_TEST(batch_copies_inline_data_at_once),
		RIG_TEST(reset_and_destruction_take_only_their_own_completions),
		RIG_TEST(steps_of_xrc_and_from_sqe_are_checked_as_by_linux),
		RIG_TEST(extended_completion_has_both_times),
		RIG_TEST(datagram_to_a_group_can_be_answered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
