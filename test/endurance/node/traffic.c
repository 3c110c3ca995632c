/* SPDX-License-Identifier: BSD-3-Clause */
/* A connection's reliable traffic: posting its steps, and checking each completion. */
#include "node.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

/* The wr_id of a WRITE, which is unsignaled. That of any other request is its step. */
#define UNSIGNALED UINT64_MAX

static struct uroce_sge
sge_in_memory(const struct connection *connection, void *bytes, uint32_t length)
{
	return (struct uroce_sge){ (uintptr_t)bytes, length, uroce_mr_lkey(connection->mr) };
}

void
traffic_post_receives(struct connection *connection)
{
	while (connection->receives_posted - connection->receives_completed < RECEIVES) {
		const uint32_t number = connection->receives_posted++;
		struct uroce_sge sge =
			sge_in_memory(connection, connection->memory->received[number % RECEIVES],
				      LARGEST_MESSAGE);
		const struct uroce_recv_wr wr = { .wr_id = number, .sg_list = &sge, .num_sge = 1 };

		check(uroce_post_recv(connection->qp, &wr, NULL), "post a receive");
	}
}

static void
post(struct connection *connection, struct uroce_send_wr wr, struct uroce_sge sge)
{
	wr.sg_list = &sge;
	wr.num_sge = 1;
	wr.send_flags = wr.wr_id == UNSIGNALED ? 0 : UROCE_SEND_SIGNALED;
	check(uroce_post_send(connection->qp, &wr, NULL), "post a request");
}

static void
post_atomic(struct connection *connection, struct uroce_send_wr wr, struct uroce_sge result,
	    bool adds)
{
	const uint64_t before = connection->atomics_posted++;

	wr.opcode = adds ? UROCE_WR_ATOMIC_FETCH_AND_ADD : UROCE_WR_ATOMIC_CMP_AND_SWP;
	wr.wr.atomic.remote_addr = connection->peer.memory + offsetof(struct memory, counter);
	wr.wr.atomic.rkey = connection->peer.memory_key;
	wr.wr.atomic.compare_add = adds ? 1 : before;
	wr.wr.atomic.swap = before + 1;
	post(connection, wr, result);
}

static void
post_step(struct connection *connection, uint32_t index)
{
	const struct step step = plan_step(connection->own.seed, index);
	const struct uroce_sge payload = { (uintptr_t)source + step.offset, step.length,
					   uroce_mr_lkey(node.source) };
	const struct uroce_sge result =
		sge_in_memory(connection, connection->memory->fetched[index % SLOTS], step.length);
	struct uroce_send_wr wr = { .wr_id = index,
				    .opcode = UROCE_WR_RDMA_READ,
				    .imm_data = index };

	if (step_is_atomic(step)) {
		post_atomic(connection, wr, result, step.kind == STEP_FETCH_ADD);
	} else if (step.kind == STEP_SEND) {
		wr.opcode = UROCE_WR_SEND;
		post(connection, wr, payload);
	} else if (step.kind == STEP_READ) {
		wr.wr.rdma.remote_addr = connection->peer.source + step.offset;
		wr.wr.rdma.rkey = connection->peer.source_key;
		post(connection, wr, result);
	} else {
		wr.wr.rdma.remote_addr = connection->peer.memory +
					 offsetof(struct memory, written) +
					 (uint64_t)(index % SLOTS) * LARGEST_MESSAGE;
		wr.wr.rdma.rkey = connection->peer.memory_key;

		struct uroce_send_wr write = wr;

		write.wr_id = UNSIGNALED;
		write.opcode = step.kind == STEP_WRITE ? UROCE_WR_RDMA_WRITE
						       : UROCE_WR_RDMA_WRITE_WITH_IMM;
		post(connection, write, payload);
		post(connection, wr, result);
	}
}

void
traffic_post_burst(struct connection *connection)
{
	for (uint64_t left = 1 + node_draw() % SLOTS;
	     left && connection->posted - connection->completed < SLOTS; left--)
		post_step(connection, connection->posted++);
}

void
traffic_say_goodbye(struct connection *connection)
{
	const uint32_t steps = connection->posted++;

	connection->has_said_goodbye = true;
	post(connection,
	     (struct uroce_send_wr){
		     .wr_id = steps, .opcode = UROCE_WR_SEND_WITH_IMM, .imm_data = steps },
	     (struct uroce_sge){ 0 });
}

void
traffic_verify(const struct connection *connection, const char *what, uint32_t index,
	       struct step step, const uint8_t *bytes, uint32_t length)
{
	if (length != step.length)
		WRONG(connection, "%s %u has %u bytes instead of %u", what, index, length,
		      step.length);
	if (memcmp(bytes, source + step.offset, length))
		WRONG(connection, "%s %u has wrong data among its %u bytes", what, index, length);
	node.bytes += length;
}

static void
verify_step(struct connection *connection, uint32_t index, const struct uroce_wc *wc)
{
	const struct step step = plan_step(connection->own.seed, index);
	const uint8_t *fetched = connection->memory->fetched[index % SLOTS];
	uint64_t found;

	if (step_is_atomic(step)) {
		memcpy(&found, fetched, sizeof(found));
		if (found != connection->atomics_completed)
			WRONG(connection, "atomic %" PRIu64 " found the counter at %" PRIu64,
			      connection->atomics_completed, found);
		connection->atomics_completed++;
	} else if (step.kind != STEP_SEND) {
		traffic_verify(connection, "the READ of step", index, step, fetched, wc->byte_len);
	}
	node.steps[connection->host]++;
}

static void
verify_arrival(struct connection *connection, const struct uroce_wc *wc)
{
	const uint32_t index = plan_next_arrival(connection->peer.seed, connection->arrived);
	const struct step step = plan_step(connection->peer.seed, index);

	if (connection->has_heard_goodbye)
		WRONG(connection, "%u bytes arrived after the last message", wc->byte_len);
	if (wc->opcode == UROCE_WC_RECV && wc->wc_flags & UROCE_WC_WITH_IMM) {
		if (wc->imm_data < connection->arrived || wc->imm_data > index)
			WRONG(connection,
			      "the peer has made %u steps, and %u is the next to arrive",
			      wc->imm_data, index);
		connection->has_heard_goodbye = true;
		return;
	}
	if ((wc->opcode == UROCE_WC_RECV) != (step.kind == STEP_SEND))
		WRONG(connection, "another kind of message arrived in place of step %u", index);
	if (step.kind == STEP_SEND)
		traffic_verify(connection, "the SEND of step", index, step,
			       connection->memory->received[wc->wr_id % RECEIVES], wc->byte_len);
	else if (wc->imm_data != index || wc->byte_len != step.length)
		WRONG(connection, "a WRITE of %u bytes for step %u arrived in place of step %u",
		      wc->byte_len, wc->imm_data, index);
	connection->arrived = index + 1;
}

/* No fault on the way excuses any other error. */
static void
check_status(struct connection *connection, enum uroce_wc_status status)
{
	if (status == UROCE_WC_WR_FLUSH_ERR || status == UROCE_WC_RETRY_EXC_ERR)
		connection->has_failed = true;
	else if (status != UROCE_WC_SUCCESS)
		WRONG(connection, "a completion says: %s", uroce_wc_status_str(status));
}

void
traffic_complete(struct connection *connection, const struct uroce_wc *wc)
{
	const bool is_receive = wc->opcode & UROCE_WC_RECV;
	uint32_t *due = is_receive ? &connection->receives_completed : &connection->completed;

	check_status(connection, wc->status);
	if (wc->status && wc->wr_id == UNSIGNALED)
		return;
	if (wc->wr_id != *due ||
	    *due == (is_receive ? connection->receives_posted : connection->posted))
		WRONG(connection, "%s %" PRIu64 " has completed out of turn, after %u others",
		      is_receive ? "receive" : "request", wc->wr_id, *due);
	++*due;
	if (wc->status)
		return;
	if (is_receive) {
		verify_arrival(connection, wc);
		traffic_post_receives(connection);
		return;
	}
	if (connection->has_failed)
		WRONG(connection, "request %" PRIu64 " has succeeded after a failure", wc->wr_id);
	connection->progress_at_ns = node.now_ns;
	if (!connection->has_said_goodbye || connection->completed != connection->posted)
		verify_step(connection, (uint32_t)wc->wr_id, wc);
}
