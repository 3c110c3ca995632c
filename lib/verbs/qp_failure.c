/* SPDX-License-Identifier: BSD-3-Clause */
/* Saying why a QP failed. */
#include "verbs/qp.h"

struct failure_call {
	const struct uroce_qp *qp;
	char *text;
};

static int
describe_failure(void *argument)
{
	const struct failure_call *call = argument;
	const struct failure failure = qp_failure(call->qp);

	if (!failure.fault)
		return false;
	failure_describe(&failure, call->text);
	return true;
}

const char *
uroce_qp_failure(struct uroce_qp *qp)
{
	static _Thread_local char text[ERROR_SIZE];
	struct failure_call call = { qp, text };

	return pipeline_call(qp->pipeline, describe_failure, &call) > 0 ? text : NULL;
}
