/* SPDX-License-Identifier: BSD-3-Clause */
#include "model/flow.h"

#include "fixture/world.h"

#include <inttypes.h>

/* A wr_id is the flow's address, with the request's index and queue in its unused top bits. */
#define INDEX_SHIFT 56
#define RECEIVE_BIT (UINT64_C(1) << 63)

static uint64_t
id_of(const struct flow *flow, uint32_t index)
{
	return (uintptr_t)flow | (uint64_t)index << INDEX_SHIFT;
}

static uint32_t
next_to_receive(const struct plan *plan, uint32_t index)
{
	while (index < plan->count && !plan->requests[index].takes_receive)
		index++;
	return index;
}

static uint32_t
send_room(const struct flow *flow)
{
	const struct plan *plan = &flow->plan;

	return RTE_MIN(plan->count, flow->sends_done + plan->cap.max_send_wr) - flow->sends_posted;
}

static bool
can_post_receive(const struct flow *flow)
{
	return flow->receives_waiting < flow->plan.cap.max_recv_wr &&
	       next_to_receive(&flow->plan, flow->receives_posted) < flow->plan.count;
}

static void
post_sends(struct flow *flow)
{
	struct plan *plan = &flow->plan;
	const uint32_t count = sim_random_between(plan->random, 1, send_room(flow));
	struct request *list = &plan->requests[flow->sends_posted];

	for (uint32_t i = 0; i < count; i++) {
		list[i].wr.wr_id = id_of(flow, flow->sends_posted++);
		list[i].wr.next = i + 1 < count ? &list[i + 1].wr : NULL;
	}
	EXPECT_OK(uroce_post_send(flow->sender, &list->wr, NULL));
	for (uint32_t i = 0; i < count; i++)
		if (list[i].wr.send_flags & UROCE_SEND_INLINE)
			buffer_reuse(plan->near, &list[i].local);
}

static void
post_receives(struct flow *flow)
{
	struct uroce_recv_wr list[PLAN_MAX_REQUESTS];
	uint32_t count = 0;

	do {
		const uint32_t index = next_to_receive(&flow->plan, flow->receives_posted);
		struct buffer *buffer = &flow->plan.requests[index].receive;

		list[count] = (struct uroce_recv_wr){
			.wr_id = id_of(flow, index) | RECEIVE_BIT,
			.next = &list[count + 1],
			.sg_list = buffer->sges,
			.num_sge = buffer->count,
		};
		count++;
		flow->receives_posted = index + 1;
		flow->receives_waiting++;
	} while (can_post_receive(flow) && sim_random_chance(flow->plan.random, 0.6));
	list[count - 1].next = NULL;
	EXPECT_OK(uroce_post_recv(flow->receiver, list, NULL));
}

uint64_t
flow_post(struct flow *flow, uint64_t now_ns)
{
	struct sim_random *random = flow->plan.random;

	while (can_post_receive(flow) && flow->next_receive_ns <= now_ns) {
		post_receives(flow);
		flow->next_receive_ns =
			now_ns + sim_random_between(random, 0, flow->receive_pause_ns);
	}
	while (send_room(flow) && flow->next_send_ns <= now_ns) {
		post_sends(flow);
		flow->next_send_ns = now_ns + sim_random_between(random, 0, flow->send_pause_ns);
	}
	return RTE_MIN(can_post_receive(flow) ? flow->next_receive_ns : UINT64_MAX,
		       send_room(flow) ? flow->next_send_ns : UINT64_MAX);
}

static void
check_target(const struct plan *plan, const struct request *request)
{
	CHECK(!request->has_last_word ||
		      arena_mismatch(plan->far, plan->target + request->target_offset,
				     request->target_length) < 0,
	      "request %td completed before its effect", request - plan->requests);
}

static void
take_back(struct arena *arena, const struct buffer *buffer, uint32_t index)
{
	const ptrdiff_t offset = buffer_mismatch(arena, buffer);

	CHECK(offset < 0, "request %u completed with a wrong byte at %td", index, offset);
	buffer_reuse(arena, buffer);
}

static void
complete_send(struct flow *flow, uint32_t index, const struct uroce_wc *wc)
{
	struct plan *plan = &flow->plan;
	const struct request *request = &plan->requests[index];

	CHECK(index >= flow->sends_done && index < flow->sends_posted,
	      "request %u completed twice, or unposted", index);
	CHECK_EQUAL(wc->opcode, request->send_opcode);
	CHECK_EQUAL(wc->wc_flags, 0);
	if (wc->opcode >= UROCE_WC_RDMA_READ)
		CHECK_EQUAL(wc->byte_len, request->length);
	for (uint32_t i = flow->sends_done; i <= index; i++) {
		request = &plan->requests[i];
		CHECK(!!(request->wr.send_flags & UROCE_SEND_SIGNALED) == (i == index),
		      "request %u completed where %u says otherwise", index, i);
		check_target(plan, request);
		take_back(plan->near, &request->local, i);
	}
	flow->sends_done = index + 1;
}

static void
complete_receive(struct flow *flow, uint32_t index, const struct uroce_wc *wc)
{
	struct plan *plan = &flow->plan;
	const struct request *request = &plan->requests[index];
	const bool has_imm = request->wr.opcode != UROCE_WR_SEND;

	CHECK_EQUAL(index, next_to_receive(plan, flow->receives_done));
	CHECK_EQUAL(wc->opcode, request->receive_opcode);
	CHECK_EQUAL(wc->byte_len, request->length);
	CHECK_EQUAL(wc->src_qp, uroce_qp_num(flow->sender));
	CHECK_EQUAL(wc->wc_flags, has_imm ? UROCE_WC_WITH_IMM : 0);
	if (has_imm)
		CHECK_EQUAL(wc->imm_data, request->wr.imm_data);
	for (uint32_t i = flow->receives_done; i <= index; i++)
		check_target(plan, &plan->requests[i]);
	take_back(plan->far, &request->receive, index);
	flow->receives_done = index + 1;
	flow->receives_waiting--;
}

void
flow_complete(const struct uroce_wc *wc)
{
	struct flow *flow = (struct flow *)(wc->wr_id & ((UINT64_C(1) << INDEX_SHIFT) - 1));
	const uint32_t index = (wc->wr_id & ~RECEIVE_BIT) >> INDEX_SHIFT;
	const bool is_receive = wc->wr_id & RECEIVE_BIT;
	struct uroce_qp *qp = is_receive ? flow->receiver : flow->sender;

	step_begin(__FILE__, __LINE__);
	CHECK(wc->status == UROCE_WC_SUCCESS, "request %u completed with \"%s\": %s", index,
	      uroce_wc_status_str(wc->status), uroce_qp_failure(qp));
	CHECK_EQUAL(wc->qp_num, uroce_qp_num(qp));
	if (is_receive)
		complete_receive(flow, index, wc);
	else
		complete_send(flow, index, wc);
}

bool
flow_is_done(const struct flow *flow)
{
	return flow->sends_done == flow->plan.count &&
	       next_to_receive(&flow->plan, flow->receives_done) == flow->plan.count;
}
