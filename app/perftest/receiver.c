/* SPDX-License-Identifier: BSD-3-Clause */
#include "receiver.h"

#include "lanes.h"
#include "verify.h"

#include <sys/param.h>

static uint64_t
receive_depth(const struct session *session)
{
	uint64_t depth = session->options->rx_depth;

	return session->round.uses_credits ? MIN(depth, session->round.slots) : depth;
}

static void
post_receives(struct session *session, struct lane *lane, uint32_t count)
{
	uint32_t first = RECEIVE_BATCH - count;
	bool has_slots = session->round.slots > 1;

	for (uint32_t i = 0; i < count; i++) {
		size_t offset =
			has_slots ? slot_offset(&session->round, lane->receives_posted + i) : 0;

		session->receive_sges[first + i].addr = (uintptr_t)(lane->target + offset);
	}
	session_require(session, !uroce_post_recv(lane->qp, &session->receive_list[first], NULL),
			"post a receive");
	lane->receives_posted += count;
}

/* Posts no more than the round needs, as the next round's messages are longer. */
static void
top_up(struct session *session, struct lane *lane)
{
	uint64_t goal = session->test->duration_s ? ENDLESS : session->test->iterations;
	uint64_t wanted = MIN(goal, lane->arrived + receive_depth(session));

	while (lane->receives_posted < wanted)
		post_receives(session, lane,
			      (uint32_t)MIN(wanted - lane->receives_posted, RECEIVE_BATCH));
}

static void
build_list(struct session *session)
{
	for (uint32_t i = 0; i < RECEIVE_BATCH; i++) {
		session->receive_sges[i] = (struct uroce_sge){
			.length = session->round.size,
			.lkey = uroce_mr_lkey(session->mr),
		};
		session->receive_list[i] = (struct uroce_recv_wr){
			.next = i + 1 < RECEIVE_BATCH ? &session->receive_list[i + 1] : NULL,
			.sg_list = &session->receive_sges[i],
			.num_sge = 1,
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
	for (uint32_t i = 0; i < session->lane_count; i++) {
		struct lane *lane = &session->lanes[i];

		lane->receives_posted = lane->arrived = lane->credited = 0;
		if (test->verb == VERB_SEND)
			top_up(session, lane);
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
take_message(struct session *session, struct lane *lane)
{
	if (session->test->verify)
		verify_arrived(session, lane, lane->arrived);
	lane->arrived++;
	session->round.arrived++;
}

void
receiver_complete(struct session *session, struct lane *lane, const struct uroce_wc *wc)
{
	if (wc->byte_len != session->round.size)
		session_fail(session,
			     "a message of %u bytes arrived, not %u; give both ends the same -s",
			     wc->byte_len, session->round.size);
	take_message(session, lane);

	/* In whole batches while plenty are left. Credit promises a receive, so it cannot wait. */
	uint64_t depth = receive_depth(session);
	uint64_t used = depth - (lane->receives_posted - lane->arrived);

	if (used >= MIN(RECEIVE_BATCH, depth / 8) || session->round.uses_credits)
		top_up(session, lane);
}

static bool
has_write_arrived(const struct round *round, const struct lane *lane)
{
	uint8_t earlier_mark = (uint8_t)(write_mark(round, lane->arrived) - 1);

	/* uroce stores a message's last byte last, and releases the others with it. */
	return __atomic_load_n(mark_of(round, lane, lane->arrived), __ATOMIC_ACQUIRE) !=
	       earlier_mark;
}

/* One byte, so that the peer cannot see half of it; one in flight, so that it paces itself. */
static void
return_credit(struct session *session, struct lane *lane)
{
	uint8_t checked = (uint8_t)lane->arrived;
	struct uroce_sge sge = { .addr = (uintptr_t)&checked, .length = sizeof(checked) };
	struct uroce_send_wr request = {
		.wr_id = CREDIT_WR_ID,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = UROCE_WR_RDMA_WRITE,
		.send_flags = UROCE_SEND_INLINE | UROCE_SEND_SIGNALED,
		.wr.rdma = { .remote_addr = lane->peer.vaddr - CREDIT_OFFSET,
			     .rkey = lane->peer.rkey },
	};

	session_require(session, !uroce_post_send(lane->qp, &request, NULL), "return credit");
	lane->credited = lane->arrived;
	lane->is_crediting = true;
	session->round.credits_in_flight++;
}

void
receiver_scan(struct session *session)
{
	const struct round *round = &session->round;
	bool awaits_writes = session->test->verb == VERB_WRITE;

	if (!awaits_writes && !round->uses_credits)
		return;
	for (uint32_t i = 0; i < session->lane_count; i++) {
		struct lane *lane = &session->lanes[i];

		/* No more than one lap: a slot is only written again after our credit or reply. */
		for (uint32_t n = 0;
		     awaits_writes && n < round->slots && has_write_arrived(round, lane); n++)
			take_message(session, lane);
		if (round->uses_credits && lane->credited != lane->arrived && !lane->is_crediting)
			return_credit(session, lane);
	}
}

void
receiver_complete_credit(struct session *session, struct lane *lane)
{
	lane->is_crediting = false;
	session->round.credits_in_flight--;
}
