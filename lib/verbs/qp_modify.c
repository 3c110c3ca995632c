/* SPDX-License-Identifier: BSD-3-Clause */
/* Changing and reading a QP's attributes, on its pipeline. */
#include "verbs/qp.h"

#include <stdlib.h>

/* What a change needs that it may fail to get. */
struct resources {
	struct answer *answers;
	uint8_t depth;
	struct path path, alternate;
};

static int
get_resources(struct resources *got, const struct uroce_qp *qp, const struct uroce_qp_attr *attr,
	      unsigned int mask)
{
	/* Both ends get the same UDP source port, and so the same way through ECMP. */
	const uint32_t flow = qp->qpn ^ (mask & UROCE_QP_DEST_QPN ? attr : &qp->attr)->dest_qp_num;
	struct net *net = qp->transport->net;
	int error = 0;

	if (mask & UROCE_QP_MAX_DEST_RD_ATOMIC) {
		if (qp->resp.owed)
			return error_set(EBUSY, "the QP is answering its peer's READs; try again");
		/* Soft-RoCE and mlx5 send the agreed depth rounded up to a power of two. */
		got->depth = rte_align32pow2(attr->max_dest_rd_atomic);
		got->answers = calloc(got->depth + 1, sizeof(*got->answers));
		if (!got->answers)
			return error_set(ENOMEM, "no memory for max_dest_rd_atomic");
	}
	if (mask & UROCE_QP_AV)
		error = path_open(&got->path, net, &attr->ah_attr, flow);
	if (mask & UROCE_QP_ALT_PATH && !error)
		error = path_open(&got->alternate, net, &attr->alt_ah_attr, flow);
	return error;
}

static void
replace_path(struct path *old, const struct path *new)
{
	if (!new->next_hop)
		return;
	path_close(old);
	*old = *new;
}

static int
renew_resources(struct uroce_qp *qp, const struct uroce_qp_attr *attr, unsigned int mask)
{
	struct resources got = { 0 };
	const int error = get_resources(&got, qp, attr, mask);

	if (error) {
		free(got.answers);
		path_close(&got.path);
		return error;
	}
	replace_path(&qp->path, &got.path);
	replace_path(&qp->alternate, &got.alternate);
	if (got.answers)
		qp_move_answers(qp, got.answers, got.depth);
	return 0;
}

/* Programs poll for the flush right after the call, so no completion waits for its ACK then. */
static void
fail_and_flush(struct uroce_qp *qp)
{
	qp_fail(qp, FAULT_ASKED);
	if (qp_send_last_reply(qp))
		egress_burst(qp->pipeline);
	if (qp->resp.staged)
		staging_force(&qp->transport->staging, NULL, qp);
}

int
qp_modify(struct uroce_qp *qp, const struct uroce_qp_attr *attr, unsigned int mask)
{
	const enum uroce_qp_state from = qp_state(qp);
	int error = qp_attr_check(qp, attr, mask);

	if (error)
		return error;

	const enum uroce_qp_state to = mask & UROCE_QP_STATE ? attr->qp_state : from;

	if (to == UROCE_QPS_RESET)
		return qp_reset(qp);
	if (from == UROCE_QPS_SQD && to == from && qp->req.acked != qp->req.started)
		return error_set(EBUSY, "the send queue is still draining; try again");
	if (from == UROCE_QPS_SQE && to == UROCE_QPS_RTS) {
		qp_retire(qp); /* what was posted in SQE is flushed, not sent */
		if (qp->awaits_mbufs)
			return error_set(EBUSY, "the send queue is still being flushed; try again");
	}
	error = renew_resources(qp, attr, mask);
	if (error)
		return error;
	qp->attr.en_sqd_async_notify = false;
	qp_attr_copy(&qp->attr, attr, mask & ~UROCE_QP_PATH_MIG_STATE);
	if (mask & UROCE_QP_AV)
		qp->service_level = attr->ah_attr.sl;
	if (qp->type == UROCE_QPT_UD)
		qp->attr.path_mtu = device_active_mtu(qp->device);
	if (to == UROCE_QPS_ERR)
		fail_and_flush(qp);
	else
		qp_enter(qp, to);
	if (mask & UROCE_QP_PATH_MIG_STATE)
		qp_set_migration(qp, attr->path_mig_state);
	pipeline_wake(qp->pipeline, qp);
	return 0;
}

struct modify_call {
	struct uroce_qp *qp;
	const struct uroce_qp_attr *attr;
	unsigned int mask;
};

static int
call_modify(void *argument)
{
	const struct modify_call *call = argument;

	return qp_modify(call->qp, call->attr, call->mask);
}

int
uroce_modify_qp(struct uroce_qp *qp, const struct uroce_qp_attr *attr, unsigned int mask)
{
	struct modify_call call = { qp, attr, mask };

	if (mask & UROCE_QP_STATE && attr->qp_state == UROCE_QPS_RESET)
		return device_call_patiently(qp->device, qp_teardown_set(qp), call_modify, &call);
	return pipeline_call(qp->pipeline, call_modify, &call);
}

struct query_call {
	const struct uroce_qp *qp;
	struct uroce_qp_attr attr;
};

static int
call_query(void *argument)
{
	struct query_call *call = argument;
	const struct uroce_qp *qp = call->qp;

	call->attr = qp->attr;
	call->attr.qp_state = call->attr.cur_qp_state = qp_state(qp);
	call->attr.sq_draining = qp_state(qp) == UROCE_QPS_SQD && qp->req.acked != qp->req.started;
	call->attr.cap = qp->cap;
	call->attr.rq_psn = qp->resp.expected_psn & PSN_MASK;
	if (qp_state(qp) >= UROCE_QPS_RTS)
		call->attr.sq_psn = qp->req.fresh_psn & PSN_MASK;
	return 0;
}

int
uroce_query_qp(struct uroce_qp *qp, struct uroce_qp_attr *attr, unsigned int mask)
{
	struct query_call call = { .qp = qp };

	if (qp_attr_check_mask(mask))
		return -EINVAL;
	if (pipeline_call(qp->pipeline, call_query, &call))
		return -EPERM;
	qp_attr_copy(attr, &call.attr, mask);
	if (mask & UROCE_QP_STATE)
		attr->sq_draining = call.attr.sq_draining;
	return 0;
}
