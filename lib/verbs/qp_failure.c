/* SPDX-License-Identifier: BSD-3-Clause */
/* Saying why a QP failed. */
#include "verbs/qp.h"

#include <stdio.h>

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
	if (qp->refusal.verdict)
		snprintf(key, sizeof(key), ": key %#x %s", qp->refusal.key,
			 key_verdict_text(qp->refusal.verdict));
	snprintf(call->text, ERROR_SIZE, "QP %#x%s failed: %s%s", qp->qpn, peer,
		 fault_table[qp->fault].text, key);
	return true;
}

const char *
uroce_qp_failure(struct uroce_qp *qp)
{
	static _Thread_local char text[ERROR_SIZE];
	struct failure_call call = { qp, text };

	return pipeline_call(qp->pipeline, describe_failure, &call) > 0 ? text : NULL;
}
