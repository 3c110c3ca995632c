/* SPDX-License-Identifier: BSD-3-Clause */
#include "model/flow.h"

#include "fixture/world.h"

#include <inttypes.h>

/* A send's wr_id is the flow's address, with the request's index in its unused top bits. */
#define INDEX_SHIFT 56

static uint64_t
id_of(const struct flow *flow, uint32_t index)
{
	return (uintptr_t)flow | (uint64_t)index << INDEX_SHIFT;
}

static uint32_t
next_to_receive(const struct plan *plan, uint32_t index)
{
	while (index < plan->count && !plan->requests[index].pool)
		index++;
	return index;
}

static uint32_t
send_room(const struct flow *flow)
{
	const struct plan *plan = &flow->plan;

	return RTE_MIN(plan->count, flow->sends_done + plan->cap.max_send_wr) - flow->sends_posted;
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

uint64_t
flow_post(struct flow *flow, uint64_t now_ns)
{
	while (send_room(flow) && flow->next_send_ns <= now_ns) {
		post_sends(flow);
		flow->next_send_ns =
			now_ns + sim_random_between(flow->plan.random, 0, flow->pause_ns);
	}
	return send_room(flow) ? flow->next_send_ns : UINT64_MAX;
}

static void
check_target(const struct plan *plan, const struct request *request)
{
	CHECK(!request->target || !request->has_last_word ||
		      arena_mismatch(plan->far, request->target, request->target_length) < 0,
	      "request %td completed before its effect", request - plan->requests);
}

static void
complete_send(struct flow *flow, uint32_t index, const struct uroce_wc *wc)
{
	struct plan *plan = &flow->plan;
	const struct request *request = &plan->requests[index];

	CHECK(index >= flow->sends_done && index < flow->sends_posted,
	      "request %u completed twice, or unposted", index);
	CHECK_EQUAL(wc->opcode, plan_opcodes[request->kind].completion);
	CHECK_EQUAL(wc->wc_flags, 0);
	if (wc->opcode >= UROCE_WC_RDMA_READ)
		CHECK_EQUAL(wc->byte_len, request->length);
	for (uint32_t i = flow->sends_done; i <= index; i++) {
		request = &plan->requests[i];
		CHECK(!!(request->wr.send_flags & UROCE_SEND_SIGNALED) == (i == index),
		      "request %u completed where %u says otherwise", index, i);
		if (plan->type != UROCE_QPT_UC)
			check_target(plan, request);
		CHECK(buffer_mismatch(plan->near, &request->local) < 0,
		      "request %u completed with a wrong byte", i);
		buffer_reuse(plan->near, &request->local);
	}
	flow->sends_done = index + 1;
}

static bool
is_arrival_of(const struct request *request, const struct uroce_wc *wc, const uint8_t *bytes)
{
	const enum uroce_wr_opcode opcode = request->wr.opcode;
	const uint32_t grh_size = wc->wc_flags & UROCE_WC_GRH ? UROCE_GRH_SIZE : 0;
	const unsigned int flags = opcode == UROCE_WR_SEND	      ? 0
				   : opcode == UROCE_WR_SEND_WITH_INV ? UROCE_WC_WITH_INV
								      : UROCE_WC_WITH_IMM;

	return request->pool && (wc->wc_flags & ~UROCE_WC_GRH) == flags &&
	       wc->opcode == (request->message ? UROCE_WC_RECV : UROCE_WC_RECV_RDMA_WITH_IMM) &&
	       wc->byte_len == grh_size + request->length &&
	       (!flags || wc->imm_data == request->wr.imm_data) &&
	       (!request->message || !memcmp(bytes + grh_size, request->message, request->length));
}

static uint32_t
find_arrival(const struct flow *flow, const struct uroce_wc *wc, const uint8_t *bytes)
{
	const struct plan *plan = &flow->plan;
	uint32_t index = flow->is_lossy ? 0 : next_to_receive(plan, flow->receives_done);

	for (; index < flow->sends_posted; index++) {
		if (is_arrival_of(&plan->requests[index], wc, bytes))
			return index;
		CHECK(flow->is_lossy, "a message arrived that is not request %u", index);
	}
	step_fail("a message of %u bytes arrived that nobody sent", wc->byte_len);
}

static void
complete_receive(struct flow *flow, struct receive *receive, const struct uroce_wc *wc)
{
	struct plan *plan = &flow->plan;
	const uint32_t filled = wc->opcode == UROCE_WC_RECV ? wc->byte_len : 0;
	const uint32_t index = find_arrival(flow, wc, pool_take_back(receive, filled));

	CHECK(receive->pool == plan->requests[index].pool, "request %u met another SRQ", index);
	CHECK_EQUAL(wc->src_qp, uroce_qp_num(flow->sender));
	CHECK_EQUAL(!!(wc->wc_flags & UROCE_WC_GRH), plan->type == UROCE_QPT_UD);
	for (uint32_t i = flow->is_lossy ? index : flow->receives_done; i <= index; i++)
		check_target(plan, &plan->requests[i]);
	plan->requests[index].arrivals++;
	flow->receives_done = index + 1;
}

void
flow_complete(const struct uroce_wc *wc)
{
	void *object = (void *)(wc->wr_id & ((UINT64_C(1) << INDEX_SHIFT) - 1));
	const bool is_receive = wc->wr_id & RECEIVE_BIT;
	struct flow *flow = is_receive ? wc->qp_context : object;
	struct uroce_qp *qp = is_receive ? flow->receiver : flow->sender;

	step_begin(__FILE__, __LINE__);
	CHECK(wc->status == UROCE_WC_SUCCESS, "a request completed with \"%s\": %s",
	      uroce_wc_status_str(wc->status), uroce_qp_failure(qp));
	CHECK_EQUAL(wc->qp_num, uroce_qp_num(qp));
	if (is_receive)
		complete_receive(flow, object, wc);
	else
		complete_send(flow, wc->wr_id >> INDEX_SHIFT, wc);
}

bool
flow_is_done(const struct flow *flow)
{
	const struct plan *plan = &flow->plan;

	return flow->sends_done == plan->count &&
	       (flow->is_lossy || next_to_receive(plan, flow->receives_done) == plan->count);
}

/* A UC WRITE stores the whole words of its packets up to the first that is lost, and no others. */
void
flow_finish(struct flow *flow)
{
	struct plan *plan = &flow->plan;

	for (uint32_t i = 0; i < plan->count && flow->is_lossy; i++) {
		const struct request *request = &plan->requests[i];
		const ptrdiff_t wrong =
			request->replaced
				? arena_mismatch(plan->far, request->target, request->length)
				: -1;

		if (wrong < 0)
			continue;

		const size_t cut = (uintptr_t)request->target % sizeof(uint64_t);
		const size_t arrived =
			RTE_ALIGN_FLOOR(plan->far->real + wrong - request->target + cut, plan->mtu);
		const size_t stored = arrived ? arrived - cut : 0;

		memcpy(arena_shadow(plan->far, request->target + stored),
		       request->replaced + stored, request->length - stored);
	}
}
