/* SPDX-License-Identifier: BSD-3-Clause */
/* Changing and reading a QP's attributes, on its pipeline. */
#include "verbs/qp.h"

#include <stdlib.h>

/* Gets what can fail, then puts it in place. */
static int
renew_resources(struct uroce_qp *qp, const struct uroce_qp_attr *attr, unsigned int mask)
{
	const uint32_t peer_qpn = (mask & UROCE_QP_DEST_QPN ? attr : &qp->attr)->dest_qp_num;
	struct answer *answers = NULL;
	struct path path;

	if (mask & UROCE_QP_MAX_DEST_RD_ATOMIC) {
		if (qp->resp.owed)
			return error_set(EBUSY, "the QP is answering its peer's READs; try again");
		answers = calloc(attr->max_dest_rd_atomic + 1, sizeof(*answers));
		if (!answers)
			return error_set(ENOMEM, "no memory for max_dest_rd_atomic");
	}
	if (mask & UROCE_QP_AV) {
		/* Both ends get the same UDP source port, and so the same way through ECMP. */
		const int error =
			path_open(&path, qp->transport->net, &attr->ah_attr, qp->qpn ^ peer_qpn);

		if (error) {
			free(answers);
			return error;
		}
		path_close(&qp->path);
		qp->path = path;
	}
	if (answers)
		qp_move_answers(qp, answers, attr->max_dest_rd_atomic);
	return 0;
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
	qp_attr_copy(&qp->attr, attr, mask);
	if (qp->type == UROCE_QPT_UD)
		qp->attr.path_mtu = device_active_mtu(qp->device);
	if (to == UROCE_QPS_ERR)
		qp_fail(qp, FAULT_ASKED);
	else
		qp_enter(qp, to);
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
		return device_call_patiently(qp->device, call_modify, &call);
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
