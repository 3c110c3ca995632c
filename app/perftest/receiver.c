/* SPDX-License-Identifier: BSD-3-Clause */
/* A receive's wr_id is where its slot lies in the session's buffer. */
#include "receiver.h"

#include "lanes.h"
#include "verify.h"

#include <endian.h>
#include <sys/param.h>

/* The receive of a WRITE's immediate needs no slot. */
static bool
receives_have_slots(const struct session *session)
{
	return session->round.has_slots && session->test->verb == VERB_SEND;
}

static uint64_t
receive_depth(const struct session *session)
{
	uint64_t depth = lanes_receive_depth(session);

	return receives_have_slots(session) ? MIN(depth, session->round.slots) : depth;
}

/* No more than a reliable round needs, as the next round's messages are longer. */
static uint64_t
receives_wanted(const struct session *session, const struct lane *lane)
{
	const struct settings *test = session->test;
	uint64_t goal = test->duration_s || test_is_lossy(test) ? ENDLESS : test->iterations;

	return MIN(goal, lane->receives_taken + session->round.receive_depth) -
	       lane->receives_posted;
}

/* With an SRQ the slot may be another lane's. */
static void
name_region(const struct session *session, struct uroce_sge *sges, uint32_t count,
	    const uint8_t *slot)
{
	size_t owner = (size_t)(slot - session->buffer) / session->lane_bytes;

	for (uint32_t i = 0; i < count; i++)
		sges[i].lkey = uroce_mr_lkey(session->lanes[owner].mr);
}

static void
post_receives(struct session *session, struct lane *lane, uint32_t count, const uint8_t *slot)
{
	uint32_t first = session->receive_batch - count;
	struct uroce_recv_wr *list = &session->receive_list[first];
	uintptr_t address = (uintptr_t)slot - lanes_header_bytes(session);

	for (uint32_t i = 0; i < count; i++) {
		list[i].wr_id = (uint64_t)(slot - session->buffer);
		session->receive_sges[first + i].addr = address;
	}
	if (session->options->mr_per_qp)
		name_region(session, &session->receive_sges[first], count, slot);
	int error = session->srq ? uroce_post_srq_recv(session->srq, list, NULL)
				 : uroce_post_recv(lane->qp, list, NULL);

	session_require(session, !error, "post a receive");
	lane->receives_posted += count;
}

/* For receives that all share the lane's first slot. */
static void
top_up(struct session *session, struct lane *lane)
{
	for (uint64_t wanted; (wanted = receives_wanted(session, lane));)
		post_receives(session, lane, (uint32_t)MIN(wanted, session->receive_batch),
			      lane->target);
}

static void
post_first_receives(struct session *session, struct lane *lane)
{
	if (!test_is_lossy(session->test))
		lane->receives_posted = lane->receives_taken = 0;
	while (receives_have_slots(session) && receives_wanted(session, lane))
		post_receives(session, lane, 1,
			      lane->target + slot_offset(&session->round, lane->receives_posted));
	top_up(session, lane);
}

/* An SRQ's receives complete out of order, so only the slot that has just been checked is free. */
static void
replace_receive(struct session *session, struct lane *lane, const struct uroce_wc *wc)
{
	uint64_t depth = session->round.receive_depth;

	lane->receives_taken++;
	if (receives_have_slots(session)) {
		if (receives_wanted(session, lane))
			post_receives(session, lane, 1, session->buffer + wc->wr_id);
		return;
	}
	uint64_t used = depth - (lane->receives_posted - lane->receives_taken);

	if (used >= session->round.refill_after)
		top_up(session, lane);
}

static void
build_list(struct session *session)
{
	for (uint32_t i = 0; i < session->receive_batch; i++) {
		session->receive_sges[i] = (struct uroce_sge){
			.length = lanes_header_bytes(session) +
				  receiver_room(session, session->round.size),
			.lkey = uroce_mr_lkey(session->lanes[0].mr),
		};
		session->receive_list[i] = (struct uroce_recv_wr){
			.next = i + 1 < session->receive_batch ? &session->receive_list[i + 1]
							       : NULL,
			.sg_list = &session->receive_sges[i],
			.num_sge = session->test->verb == VERB_SEND,
		};
	}
}

static uint8_t *
mark_of(const struct round *round, const struct lane *lane, uint64_t number)
{
	return lane->target + slot_offset(round, number) + round->size - 1;
}

void
receiver_prepare(struct session *session)
{
	const struct settings *test = session->test;
	struct round *round = &session->round;

	build_list(session);
	round->receive_depth = receive_depth(session);
	/* In whole batches; unless their size was asked for, while plenty are left. */
	round->refill_after = MIN(session->receive_batch,
				  round->receive_depth / (session->options->receive_list ? 1 : 8));
	round->arrival_bytes = round->size + lanes_header_bytes(session);
	for (uint32_t i = 0; i < session->lane_count; i++) {
		struct lane *lane = &session->lanes[i];

		lane->arrived = lane->settled = 0;
		if (session->posts_receives)
			post_first_receives(session, lane);
		/*
		 * Without --verify the mark lies beyond all earlier messages, so it is still 0; and
		 * a stock write_lat, which does not wait for us, may have set it already.
		 */
		else if (test->verify)
			for (uint32_t slot = 0; slot < round->slots; slot++)
				*mark_of(round, lane, slot) = 0;
	}
	round->arrival_goal = test->duration_s ? ENDLESS : test->iterations * test->qps;
}

static void
check_message(struct session *session, struct lane *lane, uint64_t number, uint64_t receive_id)
{
	const uint8_t *slot = session->test->verb == VERB_SEND
				      ? session->buffer + receive_id
				      : lane->target + slot_offset(&session->round, number);

	verify_arrived(session, lane, number, slot);
	lane->settled = number + 1;
	lane->owes_credit = true;
}

/* An immediate has the low half of the number, counted over all rounds. */
static uint64_t
number_of(const struct session *session, const struct lane *lane, const struct uroce_wc *wc)
{
	uint32_t expected = (uint32_t)(session->round.base + lane->settled);

	if (!session->counts_loss)
		return lane->arrived;
	return lane->settled + (uint64_t)(int32_t)(be32toh(wc->imm_data) - expected);
}

static void
count_message(struct session *session, struct lane *lane)
{
	lane->arrived++;
	session->round.arrived++;
}

static void
take_odd_size(struct session *session, struct lane *lane, const struct uroce_wc *wc)
{
	const struct settings *test = session->test;
	uint32_t size = wc->byte_len - lanes_header_bytes(session);
	bool is_probe = session->counts_loss && session->round.uses_credits && !size;
	/* An earlier round has counted it as lost. */
	bool is_straggler = test_is_lossy(test) && test->all_sizes && size < session->round.size;

	if (is_probe) {
		lane->settled = number_of(session, lane, wc);
		lane->owes_credit = true;
	} else if (!is_straggler) {
		session_fail(session,
			     "a message of %u bytes arrived, not %u; give both ends the same -s",
			     size, session->round.size);
	}
}

void
receiver_complete(struct session *session, struct lane *lane, const struct uroce_wc *wc)
{
	if (wc->byte_len == session->round.arrival_bytes) {
		if (session->test->verify)
			check_message(session, lane, number_of(session, lane, wc), wc->wr_id);
		count_message(session, lane);
	} else {
		take_odd_size(session, lane, wc);
	}
	replace_receive(session, lane, wc);
}

static bool
has_write_arrived(const struct round *round, const struct lane *lane)
{
	uint8_t earlier_mark = (uint8_t)(write_mark(round, lane->arrived) - 1);

	/* uroce stores a message's last byte last, and releases the others with it. */
	return __atomic_load_n(mark_of(round, lane, lane->arrived), __ATOMIC_ACQUIRE) !=
	       earlier_mark;
}

void
receiver_post_credit(struct session *session, struct lane *lane, struct uroce_send_wr *request)
{
	request->wr_id = CREDIT_WR_ID;
	request->send_flags |= UROCE_SEND_SIGNALED;
	request->wr.rdma.remote_addr = lane->peer.vaddr - CREDIT_OFFSET;
	request->wr.rdma.rkey = lane->peer.rkey;
	request->qp_type.xrc.remote_srqn = lane->peer.srqn;
	session_require(session, !uroce_post_send(lane->qp, request, NULL), "post a request");
	lane->is_crediting = true;
	session->round.credits_in_flight++;
}

/* One byte, so that the peer cannot see half of it; one in flight, so that it paces itself. */
static void
return_credit(struct session *session, struct lane *lane)
{
	uint8_t checked = (uint8_t)(session->round.base + lane->settled);
	struct uroce_sge sge = { .addr = (uintptr_t)&checked, .length = sizeof(checked) };
	struct uroce_send_wr request = {
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = UROCE_WR_RDMA_WRITE,
		.send_flags = UROCE_SEND_INLINE,
	};

	receiver_post_credit(session, lane, &request);
	lane->owes_credit = false;
}

void
receiver_scan(struct session *session)
{
	const struct round *round = &session->round;
	bool awaits_writes = !session->posts_receives;

	if (!awaits_writes && !round->uses_credits)
		return;
	for (uint32_t i = 0; i < session->lane_count; i++) {
		struct lane *lane = &session->lanes[i];

		/* No more than one lap: a slot is only written again after our credit or reply. */
		for (uint32_t n = 0;
		     awaits_writes && n < round->slots && has_write_arrived(round, lane); n++) {
			if (session->test->verify)
				check_message(session, lane, lane->arrived, 0);
			count_message(session, lane);
		}
		if (round->uses_credits && lane->owes_credit && !lane->is_crediting)
			return_credit(session, lane);
	}
}

void
receiver_complete_credit(struct session *session, struct lane *lane)
{
	lane->is_crediting = false;
	session->round.credits_in_flight--;
}
