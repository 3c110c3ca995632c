/* SPDX-License-Identifier: BSD-3-Clause */
/* One direction of a connection: posts its plan bit by bit, and holds each completion to it. */
#ifndef TEST_SIM_MODEL_FLOW_H
#define TEST_SIM_MODEL_FLOW_H

#include "model/plan.h"

struct flow {
	struct plan plan;
	struct uroce_qp *sender, *receiver;
	/* The longest that each application pauses between two posts. */
	uint32_t send_pause_ns, receive_pause_ns;

	uint64_t next_send_ns, next_receive_ns;
	/* Indexes into the plan: all requests below have been posted, or have completed. */
	uint32_t sends_posted, sends_done;
	uint32_t receives_posted, receives_done;
	uint32_t receives_waiting;
};

/* Posts what is due. Returns when it next wants to; UINT64_MAX if that takes a completion. */
uint64_t flow_post(struct flow *flow, uint64_t now_ns);
/* The completion of any flow's request. */
void flow_complete(const struct uroce_wc *wc);
bool flow_is_done(const struct flow *flow);

#endif
