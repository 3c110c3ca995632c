/* SPDX-License-Identifier: BSD-3-Clause */
/* One direction of a connection: posts its plan bit by bit, and holds each completion to it. */
#ifndef TEST_SIM_MODEL_FLOW_H
#define TEST_SIM_MODEL_FLOW_H

#include "model/plan.h"

struct flow {
	struct plan plan;
	struct uroce_qp *sender, *receiver; /* the receiver's context is the flow */
	/* Messages may be lost, repeated or reordered, but those that arrive are whole. */
	bool is_lossy;
	uint32_t pause_ns; /* the longest between two posts */

	uint64_t next_send_ns;
	/* Indexes into the plan: all requests below have been posted, or have completed. */
	uint32_t sends_posted, sends_done, receives_done;
};

/* Posts what is due. Returns when it next wants to; UINT64_MAX if that takes a completion. */
uint64_t flow_post(struct flow *flow, uint64_t now_ns);
/* The completion of any flow's request. */
void flow_complete(const struct uroce_wc *wc);
bool flow_is_done(const struct flow *flow);
/* Once the wire is empty: takes what was lost out of the shadow. */
void flow_finish(struct flow *flow);

#endif
