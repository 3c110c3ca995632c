/* SPDX-License-Identifier: BSD-3-Clause */
#include "verbs_rig.h"

#include <poll.h>
#include <time.h>

struct end left, right;
const struct ibv_ah_attr *far_address;

struct ibv_context *
open_context(void)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	struct ibv_context *context = ibv_open_device(list[0]);

	ibv_free_device_list(list);
	assert_non_null(context);
	return context;
}

struct ibv_ah_attr
own_address(void)
{
	struct ibv_ah_attr address = { .is_global = 1, .port_num = 1 };

	assert_int_equal(ibv_query_gid(left.context, 1, 0, &address.grh.dgid), 0);
	return address;
}

struct ibv_qp_init_attr_ex
qp_description(const struct end *end, enum ibv_qp_type type)
{
	return (struct ibv_qp_init_attr_ex){
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.cap = { DEPTH, DEPTH, 2, 2, MAX_INLINE },
		.qp_type = type,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = end->pd,
		.send_ops_flags = IBV_QP_EX_WITH_SEND,
	};
}

struct ibv_qp *
make_qp(const struct end *end, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex attr = qp_description(end, type);
	struct ibv_qp *qp = ibv_create_qp_ex(end->context, &attr);

	assert_non_null(qp);
	return qp;
}

static void
step(struct ibv_qp *qp, enum ibv_qp_state state, uint32_t peer, int mask)
{
	struct ibv_qp_attr attr = {
		.qp_state = state,
		.path_mtu = IBV_MTU_1024,
		.qkey = QKEY,
		.rq_psn = 0xaa123456, /* only 24 bits count */
		.sq_psn = 0xbb123456,
		.dest_qp_num = peer,
		.qp_access_flags = ALL_RIGHTS | IBV_ACCESS_RELAXED_ORDERING,
		.ah_attr = far_address ? *far_address : own_address(),
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = 12,
		.port_num = 1,
		.timeout = 16,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	assert_int_equal(ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask), 0);
	assert_int_equal(qp->state, state);
}

void
move_qp(struct ibv_qp *qp, enum ibv_qp_state state)
{
	step(qp, state, 0, 0);
}

void
prepare_qp(struct ibv_qp *qp, uint32_t peer)
{
	const bool is_ud = qp->qp_type == IBV_QPT_UD;

	step(qp, IBV_QPS_INIT, peer,
	     IBV_QP_PKEY_INDEX | IBV_QP_PORT | (is_ud ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS));
	step(qp, IBV_QPS_RTR, peer,
	     is_ud ? 0
		   : IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			     IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
}

void
connect_qp(struct ibv_qp *qp, uint32_t peer)
{
	const int reliable = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			     IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_PATH_MIG_STATE;

	prepare_qp(qp, peer);
	step(qp, IBV_QPS_RTS, peer, IBV_QP_SQ_PSN | (qp->qp_type == IBV_QPT_UD ? 0 : reliable));
}

static void
open_end(struct end *end)
{
	*end = (struct end){ .context = open_context() };
	end->pd = ibv_alloc_pd(end->context);
	end->channel = ibv_create_comp_channel(end->context);
	end->cq = ibv_create_cq(end->context, 4 * DEPTH, end, end->channel, 0);
	end->mr = ibv_reg_mr(end->pd, end->memory, sizeof(end->memory), ALL_RIGHTS);
	assert_non_null(end->mr);
	end->qp = make_qp(end, IBV_QPT_RC);
}

int
rig_setup(void **state)
{
	(void)state;
	open_end(&left);
	open_end(&right);
	connect_qp(left.qp, right.qp->qp_num);
	connect_qp(right.qp, left.qp->qp_num);
	return 0;
}

int
rig_teardown(void **state)
{
	(void)state;
	return ibv_close_device(left.context) || ibv_destroy_comp_channel(left.channel) ||
	       (right.context && ibv_close_device(right.context)) ||
	       ibv_destroy_comp_channel(right.channel);
}

struct ibv_sge
word_of(const struct end *end, int index)
{
	return (struct ibv_sge){ (uintptr_t)&end->memory[index], sizeof(uint64_t), end->mr->lkey };
}

void
post_receive(const struct end *end, struct ibv_qp *qp, uint64_t id)
{
	struct ibv_sge sge = word_of(end, 0);
	struct ibv_recv_wr wr = { .wr_id = id, .sg_list = &sge, .num_sge = 1 }, *bad;

	sge.length += qp->qp_type == IBV_QPT_UD ? sizeof(struct ibv_grh) : 0;
	assert_int_equal(ibv_post_recv(qp, &wr, &bad), 0);
}

void
post_signaled(const struct end *end, struct ibv_qp *qp, struct ibv_send_wr wr)
{
	struct ibv_sge sge = word_of(end, 0);
	struct ibv_send_wr *bad;

	wr.sg_list = &sge;
	wr.num_sge = 1;
	wr.send_flags |= IBV_SEND_SIGNALED;
	assert_int_equal(ibv_post_send(qp, &wr, &bad), 0);
}

struct ibv_send_wr
write_with(uint32_t rkey)
{
	return (struct ibv_send_wr){ .opcode = IBV_WR_RDMA_WRITE,
				     .wr.rdma = { (uintptr_t)right.memory, rkey } };
}

struct ibv_wc
await_completion(struct ibv_cq *cq, enum ibv_wc_status status)
{
	const time_t deadline = time(NULL) + 20;
	struct ibv_wc wc;
	int count;

	while (!(count = ibv_poll_cq(cq, 1, &wc)) && time(NULL) < deadline)
		poll(NULL, 0, 1);
	assert_int_equal(count, 1);
	assert_int_equal(wc.status, status);
	return wc;
}

bool
is_readable(int fd, int within_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, within_ms) == 1;
}
