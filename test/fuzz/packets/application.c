/* SPDX-License-Identifier: BSD-3-Clause */
#include "packets/application.h"

#include "packets/areas.h"
#include "rig.h"

#include <inttypes.h>

#define RECEIVE_ID (UINT64_C(1) << 32)

enum {
	DEPTH = BUFFERS / 2
};

/* Ids count up from `first_id`. Those from `completed` to before `posted` are outstanding. */
struct queue {
	uint64_t first_id;
	unsigned int first_buffer;
	uint32_t posted, completed;
	struct request {
		struct uroce_sge sge;
		bool is_signaled;
	} requests[DEPTH];
};

static struct node *node;
static struct queue sends, receives;

void
application_begin(struct node *of)
{
	node = of;
	sends = (struct queue){ 0 };
	receives = (struct queue){ .first_id = RECEIVE_ID, .first_buffer = DEPTH };
}

static unsigned int
buffer_of(const struct queue *queue, uint32_t number)
{
	return queue->first_buffer + number % DEPTH;
}

/* Returns the id. The buffer becomes two entries. */
static uint64_t
prepare(struct queue *queue, uint32_t length, bool is_source, struct uroce_sge list[2])
{
	const struct uroce_sge sge =
		buffer_open(buffer_of(queue, queue->posted), length, is_source);

	queue->requests[queue->posted % DEPTH] = (struct request){ sge, true };
	list[0] = (struct uroce_sge){ sge.addr, length / 3, sge.lkey };
	list[1] = (struct uroce_sge){ sge.addr + length / 3, length - length / 3, sge.lkey };
	return queue->first_id + queue->posted;
}

static void
note_post(struct queue *queue, int result)
{
	CHECK(!result || result == -EINVAL, "a post gave %d: %s", result, uroce_last_error());
	if (result)
		buffer_close(buffer_of(queue, queue->posted));
	else
		queue->posted++;
}

static void
aim(struct uroce_send_wr *wr)
{
	wr->qp_type.xrc.remote_srqn = PEER_SRQN;
	wr->wr.rdma.remote_addr = PEER_VA;
	wr->wr.rdma.rkey = PEER_RKEY;
	if (wr->opcode == UROCE_WR_FLUSH)
		wr->wr.flush.type = UROCE_FLUSH_GLOBAL;
	if (type_of(node->qp) == UROCE_QPT_UD) {
		wr->wr.ud.ah = node->ah;
		wr->wr.ud.remote_qpn = PEER_QPN;
		wr->wr.ud.remote_qkey = QKEY;
	}
}

void
application_send(enum uroce_wr_opcode opcode, uint32_t length, unsigned int flags)
{
	const bool is_atomic =
		opcode == UROCE_WR_ATOMIC_CMP_AND_SWP || opcode == UROCE_WR_ATOMIC_FETCH_AND_ADD;
	const bool has_list = opcode != UROCE_WR_FLUSH && opcode != UROCE_WR_ATOMIC_WRITE;
	struct uroce_sge list[2];
	struct uroce_send_wr wr = {
		.sg_list = list, .num_sge = has_list ? 2 : 0, .opcode = opcode, .send_flags = flags
	};

	if (sends.posted - sends.completed == DEPTH)
		return;
	wr.wr_id = prepare(&sends, is_atomic ? sizeof(uint64_t) : length,
			   !is_atomic && opcode != UROCE_WR_RDMA_READ, list);
	sends.requests[sends.posted % DEPTH].is_signaled = flags & UROCE_SEND_SIGNALED;
	aim(&wr);
	note_post(&sends, uroce_post_send(node->qp, &wr, NULL));
}

void
application_receive(uint32_t length)
{
	struct uroce_sge list[2];
	struct uroce_recv_wr wr = { .sg_list = list, .num_sge = 2 };

	if (receives.posted - receives.completed == DEPTH)
		return;
	wr.wr_id = prepare(&receives, length, false, list);
	note_post(&receives, node->srq ? uroce_post_srq_recv(node->srq, &wr, NULL)
				       : uroce_post_recv(node->qp, &wr, NULL));
}

/* A hole would hand the application whatever its buffer held before. */
static void
check_filled(const struct uroce_wc *wc, const struct uroce_sge *sge)
{
	const uint32_t skip = wc->wc_flags & UROCE_WC_GRH ? UROCE_GRH_SIZE : 0;

	CHECK(wc->byte_len >= skip && wc->byte_len <= sge->length &&
		      (wc->opcode == UROCE_WC_RECV || wc->byte_len == sge->length),
	      "%u bytes have arrived in a buffer of %u", wc->byte_len, sge->length);
	CHECK(!has_secrets((const uint8_t *)sge->addr + skip, wc->byte_len - skip,
			   sizeof(uint64_t)),
	      "a request has succeeded without all its data");
}

static void
check_success(const struct uroce_wc *wc, const struct uroce_sge *sge)
{
	if (wc->opcode == UROCE_WC_RECV || wc->opcode == UROCE_WC_RDMA_READ ||
	    wc->opcode == UROCE_WC_COMP_SWAP || wc->opcode == UROCE_WC_FETCH_ADD)
		check_filled(wc, sge);
	if (wc->wc_flags & UROCE_WC_WITH_INV) {
		note_invalidation(wc->invalidated_rkey);
		reach("an invalidation");
	}
	if (wc->opcode == UROCE_WC_RDMA_READ)
		reach("a READ");
	if (wc->opcode == UROCE_WC_FETCH_ADD)
		reach("an atomic");
	if (wc->opcode == UROCE_WC_RECV)
		reach(wc->wc_flags & UROCE_WC_GRH ? "a datagram" : "a message");
}

static void
complete(struct queue *queue, const struct uroce_wc *wc)
{
	const uint64_t number = wc->wr_id - queue->first_id;

	CHECK(number >= queue->completed && number < queue->posted,
	      "request %#" PRIx64 " completes, and is not outstanding", wc->wr_id);
	if (wc->status == UROCE_WC_SUCCESS)
		check_success(wc, &queue->requests[number % DEPTH].sge);
	for (; queue->completed <= number; queue->completed++) {
		CHECK(queue->completed == number ||
			      !queue->requests[queue->completed % DEPTH].is_signaled,
		      "request %#" PRIx64 " has overtaken another", wc->wr_id);
		buffer_close(buffer_of(queue, queue->completed));
	}
}

void
application_poll(void)
{
	struct uroce_async_event event;
	struct uroce_wc wc;

	while (uroce_poll_cq(node->cq, 1, &wc) == 1)
		complete(wc.wr_id < RECEIVE_ID ? &sends : &receives, &wc);
	while (!uroce_get_async_event(node->device, 0, &event))
		CHECK(event.element.qp == node->qp, "\"%s\" hits a bystander",
		      uroce_event_type_str(event.event_type));
}

void
application_reset(void)
{
	EXPECT_OK(qp_move(node->qp, UROCE_QPS_ERR));
	check_sentence(uroce_qp_failure(node->qp));
	world_settle(node->world);
	application_poll();
	for (; sends.completed < sends.posted; sends.completed++) {
		CHECK(!sends.requests[sends.completed % DEPTH].is_signaled, "a request is lost");
		buffer_close(buffer_of(&sends, sends.completed));
	}
	CHECK(node->srq || receives.completed == receives.posted, "a receive is lost");
	EXPECT_OK(qp_move(node->qp, UROCE_QPS_RESET));
}
