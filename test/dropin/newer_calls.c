/* SPDX-License-Identifier: BSD-3-Clause */
/* Calls that Debian's headers lack. test/conda builds this on the newest, to check our layouts. */
#include "verbs_rig.h"

#ifdef HAS_NEWEST_HEADERS
#include <arpa/inet.h>
#include <infiniband/efadv.h>
#include <infiniband/mlx5dv.h>
#include <rdma/rdma_cma.h>

static void
write_one_word(const struct ibv_mr *mr, uint64_t address)
{
	struct ibv_send_wr wr = write_with(mr->rkey);

	wr.wr.rdma.remote_addr = address;
	left.memory[0] = address;
	post_signaled(&left, left.qp, wr);
	await_completion(left.cq, IBV_WC_SUCCESS);
}

static void
buffer_of_the_device_takes_a_write(void **state)
{
	struct ibv_buf *buf;
	uint64_t *words = ibv_alloc_buf(right.pd, 64, &buf);
	struct ibv_mr *mr = ibv_reg_buf_mr(right.pd, buf, &words[1], 56, ALL_RIGHTS);

	(void)state;
	assert_non_null(mr);
	write_one_word(mr, (uintptr_t)&words[7]);
	assert_int_equal(words[7], (uintptr_t)&words[7]);
	assert_refused(ibv_reg_buf_mr(right.pd, buf, &words[1], 57, 0), EINVAL);
	assert_refused(ibv_reg_buf_mr(right.pd, buf, words - 1, 8, 0), EINVAL);
	assert_refused(ibv_reg_buf_mr(left.pd, buf, words, 8, 0), EINVAL);
	assert_true(ibv_export_buf_dmabuf_fd(buf) == -1 && errno == ENODATA);
	assert_int_equal(ibv_dereg_mr(mr), 0);
	ibv_free_buf(buf);
}

static void
extended_registration_takes_an_iova_but_no_dma_buf(void **state)
{
	struct ibv_mr_init_attr attr = { .addr = right.memory,
					 .length = sizeof(right.memory),
					 .access = ALL_RIGHTS,
					 .iova = 0x5000,
					 .comp_mask = IBV_REG_MR_MASK_ADDR | IBV_REG_MR_MASK_IOVA };
	const struct ibv_mr *mr = ibv_reg_mr_ex(right.pd, &attr);

	(void)state;
	assert_non_null(mr);
	write_one_word(mr, 0x5008);
	assert_int_equal(right.memory[1], 0x5008);
	attr.comp_mask = IBV_REG_MR_MASK_IOVA;
	assert_refused(ibv_reg_mr_ex(right.pd, &attr), EINVAL);
	attr.comp_mask |= IBV_REG_MR_MASK_FD | IBV_REG_MR_MASK_FD_OFFSET;
	assert_refused(ibv_reg_mr_ex(right.pd, &attr), EOPNOTSUPP);
}

static void
flush_and_atomic_write_complete(void **state)
{
	const int rights = ALL_RIGHTS | IBV_ACCESS_FLUSH_GLOBAL;
	const struct ibv_mr *mr = ibv_reg_mr(right.pd, right.memory, sizeof(right.memory), rights);
	struct ibv_qp_init_attr_ex attr = qp_description(&left, IBV_QPT_RC);
	const uint64_t word = 7;

	(void)state;
	attr.send_ops_flags = IBV_QP_EX_WITH_FLUSH | IBV_QP_EX_WITH_ATOMIC_WRITE;

	struct ibv_qp *near = ibv_create_qp_ex(left.context, &attr);
	struct ibv_qp *far = make_qp(&right, IBV_QPT_RC);
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(near);

	connect_qp(near, far->qp_num);
	connect_qp(far, near->qp_num);
	assert_int_equal(ibv_modify_qp(far, &(struct ibv_qp_attr){ .qp_access_flags = rights },
				       IBV_QP_ACCESS_FLAGS),
			 0);
	ibv_wr_start(qp);
	qp->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_flush(qp, mr->rkey, (uintptr_t)right.memory, 8, IBV_FLUSH_GLOBAL, IBV_FLUSH_RANGE);
	ibv_wr_atomic_write(qp, mr->rkey, (uintptr_t)right.memory, &word);
	assert_int_equal(ibv_wr_complete(qp), 0);
	assert_int_equal(await_completion(left.cq, IBV_WC_SUCCESS).opcode, IBV_WC_FLUSH);
	assert_int_equal(await_completion(left.cq, IBV_WC_SUCCESS).opcode, IBV_WC_ATOMIC_WRITE);
	assert_int_equal(right.memory[0], word);
}

static void
queries_answer_and_what_we_lack_is_refused(void **state)
{
	struct ibv_comp_cntr_caps caps = { .max_counters = 1 };
	struct efadv_device_attr efa;
	uint64_t speed;

	(void)state;
	assert_int_equal(ibv_query_port_speed(left.context, 1, &speed), 0);
	assert_int_equal(speed, 250);
	assert_int_equal(ibv_query_port_speed(left.context, 257, &speed), EINVAL);
	assert_int_equal(ibv_query_comp_cntr_caps(left.context, &caps), EOPNOTSUPP);
	assert_int_equal(caps.max_counters, 0);
	assert_refused(ibv_create_comp_cntr(left.context, &(struct ibv_comp_cntr_init_attr){ 0 }),
		       EOPNOTSUPP);
	assert_refused(ibv_alloc_dmah(left.context, &(struct ibv_dmah_init_attr){ 0 }), EOPNOTSUPP);
	assert_false(mlx5dv_is_supported(left.context->device));
	assert_int_equal(efadv_query_device(left.context, &efa, sizeof(efa)), EOPNOTSUPP);
}

static void
looked_up_address_and_own_event_arrive_in_order(void **state)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();
	struct rdma_addrinfo *info;
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	(void)state;
	assert_int_equal(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP), 0);
	assert_true(rdma_query_addrinfo(id, &info) && errno == ENOENT);
	assert_true(rdma_resolve_addrinfo(id, NULL, "1", &(struct rdma_addrinfo){ RAI_SA }) &&
		    errno == EOPNOTSUPP);
	assert_int_equal(rdma_resolve_addrinfo(id, "127.0.0.1", "7471", NULL), 0);
	assert_true(rdma_resolve_addrinfo(id, "127.0.0.1", "1", NULL) && errno == EBUSY);
	assert_true(rdma_write_cm_event(id, RDMA_CM_EVENT_ESTABLISHED, 0, 0) && errno == EINVAL);
	assert_int_equal(rdma_write_cm_event(id, RDMA_CM_EVENT_USER, 3, UINT64_MAX - 1), 0);

	assert_int_equal(rdma_get_cm_event(channel, &event), 0);
	assert_int_equal(event->event, RDMA_CM_EVENT_ADDRINFO_RESOLVED);
	rdma_ack_cm_event(event);
	assert_int_equal(rdma_query_addrinfo(id, &info), 0);
	assert_int_equal(ntohs(((struct sockaddr_in *)info->ai_dst_addr)->sin_port), 7471);
	rdma_freeaddrinfo(info);

	assert_int_equal(rdma_get_cm_event(channel, &event), 0);
	assert_true(event->event == RDMA_CM_EVENT_USER && event->id == id && event->status == 3);
	assert_int_equal(event->param.arg, UINT64_MAX - 1);
	rdma_ack_cm_event(event);
	assert_int_equal(rdma_destroy_id(id), 0);
	rdma_destroy_event_channel(channel);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(buffer_of_the_device_takes_a_write),
		RIG_TEST(extended_registration_takes_an_iova_but_no_dma_buf),
		RIG_TEST(flush_and_atomic_write_complete),
		RIG_TEST(queries_answer_and_what_we_lack_is_refused),
		cmocka_unit_test(looked_up_address_and_own_event_arrive_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
#endif
