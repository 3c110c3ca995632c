/* SPDX-License-Identifier: BSD-3-Clause */
/* Creating and destroying QPs, and saying why one failed. */
#include "verbs/qp.h"

#include "queue/alloc.h"

#include <stdio.h>

static int
check_cap(const struct uroce_qp_cap *cap)
{
	const struct {
		const char *name;
		uint32_t value, limit;
	} sizes[] = {
		{ "max_send_wr", cap->max_send_wr, MAX_QP_WR },
		{ "max_recv_wr", cap->max_recv_wr, MAX_QP_WR },
		{ "max_send_sge", cap->max_send_sge, MAX_SGE },
		{ "max_recv_sge", cap->max_recv_sge, MAX_SGE },
		{ "max_inline_data", cap->max_inline_data, MAX_INLINE_DATA },
	};

	for (size_t i = 0; i < RTE_DIM(sizes); i++)
		if (sizes[i].value > sizes[i].limit)
			return error_set(EINVAL, "%s is %u; the most is %u", sizes[i].name,
					 sizes[i].value, sizes[i].limit);
	return 0;
}

static int
check_init_attr(const struct uroce_pd *pd, const struct uroce_qp_init_attr *attr)
{
	if (attr->qp_type != UROCE_QPT_RC)
		return error_set(EOPNOTSUPP, "qp_type %d is not supported; use UROCE_QPT_RC",
				 attr->qp_type);
	if (!attr->send_cq || !attr->recv_cq)
		return error_set(EINVAL,
				 "a QP needs a send_cq and a recv_cq, which may be the same");
	if (attr->send_cq->device != pd->device || attr->recv_cq->device != pd->device)
		return error_set(EINVAL,
				 "a CQ belongs to another device than the protection domain");
	if (attr->flags & ~(UROCE_QP_SIGNAL_ALL | UROCE_QP_SINGLE_THREAD) || attr->reserved)
		return error_set(EINVAL,
				 "the QP's flags %#x are not all known, or `reserved` is not 0",
				 attr->flags);
	return device_check_pipeline(attr->pipeline) ? -EINVAL : check_cap(&attr->cap);
}

static int
make_queues(struct uroce_qp *qp, const struct uroce_qp_init_attr *attr)
{
	const struct uroce_qp_cap *cap = &attr->cap;
	const bool single_thread = attr->flags & UROCE_QP_SINGLE_THREAD;
	const size_t send_list = cap->max_send_sge * sizeof(struct uroce_sge);
	const size_t recv_list = cap->max_recv_sge * sizeof(struct uroce_sge);

	if (wq_init(&qp->sq, cap->max_send_wr,
		    sizeof(struct send_wqe) + RTE_MAX(send_list, (size_t)cap->max_inline_data),
		    attr->send_cq, single_thread) ||
	    wq_init(&qp->rq, cap->max_recv_wr, sizeof(struct recv_wqe) + recv_list, attr->recv_cq,
		    single_thread))
		return error_set(ENOMEM, "no memory for the QP's queues");
	return 0;
}

static void
free_qp(struct uroce_qp *qp)
{
	wq_free(&qp->sq);
	wq_free(&qp->rq);
	free(qp);
}

int
qp_reset(void *argument)
{
	struct uroce_qp *qp = argument;

	if (qp_is_pinned(qp))
		pipeline_release_memory(qp->pipeline);
	if (qp_is_pinned(qp)) {
		qp_abandon(qp);
		return error_set(EBUSY, "the link has not let go of the QP's buffers; try again");
	}
	qp->attr.sq_psn = arc4random() & PSN_MASK;
	qp_enter(qp, UROCE_QPS_RESET);
	return 0;
}

static int
add_qp(void *argument)
{
	struct uroce_qp *qp = argument;
	const int qpn = id_table_add(&qp->pipeline->qps, qp);

	if (qpn < 0)
		return error_set(ENOMEM, "no room for another QP; max_qp is %d", ID_TABLE_MAX);
	qp->qpn = qpn;
	return qp_reset(qp);
}

struct uroce_qp *
uroce_create_qp(struct uroce_pd *pd, const struct uroce_qp_init_attr *given)
{
	struct uroce_qp_init_attr attr;

	if (SIZED_READ(&attr, given, struct uroce_qp_init_attr, reserved) ||
	    check_init_attr(pd, &attr))
		return NULL;

	struct uroce_qp *qp = alloc_lines(sizeof(*qp));

	if (!qp)
		return error_null(ENOMEM, "no memory for a QP");
	qp->pd = pd;
	qp->pipeline = &pd->device->pipeline;
	qp->transport = &qp->pipeline->transport;
	qp->context = attr.qp_context;
	qp->signal_all = attr.flags & UROCE_QP_SIGNAL_ALL;
	qp->cap = attr.cap;
	if (make_queues(qp, &attr) || pipeline_call(qp->pipeline, add_qp, qp)) {
		free_qp(qp);
		return NULL;
	}
	pd->users++;
	attr.send_cq->users++;
	attr.recv_cq->users++;
	return qp;
}

static int
remove_qp(void *argument)
{
	struct uroce_qp *qp = argument;
	const int error = qp_reset(qp);

	if (!error)
		pipeline_remove(qp->pipeline, qp);
	return error;
}

int
uroce_destroy_qp(struct uroce_qp *qp)
{
	const int error = device_call_patiently(qp->pd->device, remove_qp, qp);

	if (error)
		return error;
	qp->sq.cq->users--;
	qp->rq.cq->users--;
	qp->pd->users--;
	free_qp(qp);
	return 0;
}

uint32_t
uroce_qp_num(const struct uroce_qp *qp)
{
	return qp->qpn;
}

struct failure_call {
	const struct uroce_qp *qp;
	char *text;
};

static int
describe_failure(void *argument)
{
	const struct failure_call *call = argument;
	const struct uroce_qp *qp = call->qp;
	char peer[ERROR_SIZE / 4] = "", key[ERROR_SIZE / 4] = "";

	if (!qp->fault)
		return false;
	if (qp->path.next_hop)
		snprintf(peer, sizeof(peer), " to QP %#x at %s", qp->attr.dest_qp_num,
			 gid_format(&qp->path.destination).text);
	if (qp->key_verdict)
		snprintf(key, sizeof(key), ": key %#x %s", qp->refused_key,
			 key_verdict_text(qp->key_verdict));
	snprintf(call->text, ERROR_SIZE, "QP %#x%s failed: %s%s", qp->qpn, peer,
		 fault_table[qp->fault].text, key);
	return true;
}

const char *
uroce_qp_failure(struct uroce_qp *qp)
{
	static _Thread_local char text[ERROR_SIZE];
	struct failure_call call = { qp, text };

	return pipeline_call(qp->pipeline, describe_failure, &call) ? text : NULL;
}
