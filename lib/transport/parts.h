/* SPDX-License-Identifier: BSD-3-Clause */
/* What the requester, completer and responder of a QP offer each other. */
#ifndef UROCE_TRANSPORT_PARTS_H
#define UROCE_TRANSPORT_PARTS_H

#include "transport/qp.h"
#include "transport/work.h"

#include <uroce/event.h>

enum {
	/*
	 * A long READ is asked for in pieces, so that the window paces its responses. They are
	 * counted from the message's start, so a retry never spans two of the peer's records.
	 */
	READ_PIECE_PACKETS = 32,
	/* How long an unreliable request waits for its neighbour, or for a stuck link. */
	UNRELIABLE_PATIENCE_NS = 1000000000,
	/* So many in flight are no longer an exchange, in which each message has to leave at once.
	 */
	STREAM_PACKETS = 4,
	STREAM_RTT_NS = 200000,
};

/* requester.c: sends requests. */
enum qp_queue requester_send(struct uroce_qp *qp);
/* Unreliable: finishes the waiting requests without sending them. */
void requester_discard(struct uroce_qp *qp);

/* straight.c: sends up to `most` new requests, at most a burst. Returns how many. */
uint32_t straight_send(struct uroce_qp *qp, uint32_t most, struct bth **last);

/* local.c: carries out a request that sends nothing. */
struct refusal local_execute(struct uroce_qp *qp, const struct send_wqe *wqe);

/* retry.c: the timer, and going back. */
void retry_restart_timer(struct uroce_qp *qp);
/* Packets are in flight again, after none were. */
void retry_end_silence(struct uroce_qp *qp);
/* For the packets that have not asked. */
void retry_ask_for_ack(struct uroce_qp *qp);
void retry_after_loss(struct uroce_qp *qp);
/* An ACK without progress has come while a loss is suspected. */
void retry_after_repeated_ack(struct uroce_qp *qp);
/* `timer_ns` has come; `probe_ns` has. */
void retry_time_out(struct uroce_qp *qp);
void retry_probe(struct uroce_qp *qp);
/* In the turn of a QP that `owes_probe`. */
void retry_probe_late(struct uroce_qp *qp);
/* The timed packet has been answered. */
void retry_measure(struct uroce_qp *qp);
void retry_after_rnr(struct uroce_qp *qp, unsigned int timer_code);
/* Sends what is in flight again, with all retries restored. */
void retry_on_new_path(struct uroce_qp *qp);

/* migrate.c: the alternate path. */
void migrate_to_alternate(struct uroce_qp *qp);
/* For each packet while a move is possible or under way, before the source check. False drops it.
 */
bool migrate_receive(struct uroce_qp *qp, const struct packet *packet, const struct frame *frame);

/* completer.c: handles responses. */
void completer_receive(struct uroce_qp *qp, const struct packet *packet);
/* Stops waiting for the response that the held ones follow. */
void completer_give_up(struct uroce_qp *qp);

/* congestion.c: ECN and its notifications. */
void congestion_note_mark(struct uroce_qp *qp, const struct packet *packet);
/* Sends the CNP that is owed. */
void congestion_notify(struct uroce_qp *qp);
/* A CNP has come. */
void congestion_obey(struct uroce_qp *qp);

/* responder.c: carries out requests. */
void responder_receive(struct uroce_qp *qp, const struct packet *packet, const struct frame *frame);
/* Stops waiting for the request that the held ones follow. */
void responder_give_up(struct uroce_qp *qp);
/* Has what has come acknowledged, though the peer has not asked for that. */
void responder_owe_ack(struct uroce_qp *qp);
/* Fails the QP, and has the peer told in a NAK for expected_psn. */
void responder_refuse(struct uroce_qp *qp, enum fault fault);

/* execute.c: what each kind of request does to memory. A READ says how many PSNs it takes. */
enum fault execute_write(struct uroce_qp *qp, const struct packet *packet);
enum fault execute_send(struct uroce_qp *qp, const struct packet *packet,
			const struct frame *frame);
enum fault execute_answered(struct uroce_qp *qp, const struct packet *packet, uint32_t *psns);
/* Carries out a deferred answer, or begins to. */
enum fault execute_deferred(struct uroce_qp *qp, struct answer *answer);

/* answers.c: what the responder sends. */
/* Returns a new record that is owed, or NULL if the peer has too many in flight. */
struct answer *answers_add(struct uroce_qp *qp, enum answer_kind kind, uint32_t psn,
			   uint32_t packets);
void answers_repeat(struct uroce_qp *qp, const struct packet *duplicate);
/* Forgets all but the oldest records. */
void answers_cancel(struct uroce_qp *qp, uint8_t keep);
/* Returns true if only room or its turn ran out. */
bool answers_send(struct uroce_qp *qp);

/* retire.c: completions. A CQ that overruns fails the QP. */

/* Completes the current receive with the message that `packet` ends. */
bool retire_receive(struct uroce_qp *qp, const struct packet *packet, const struct frame *frame,
		    uint32_t length);
/* Flushes what the QP's state says is to be. */
void retire_flush(struct uroce_qp *qp);
/* The receives' part of that, which waits until none of the QP's is staged. */
void retire_flush_receives(struct uroce_qp *qp);
/* Gives back a receive that was taken from an SRQ, as failed. */
void retire_taken(struct uroce_qp *qp);

static inline void
qp_count(struct uroce_qp *qp, enum counter counter)
{
	counter_bump(qp->transport->counters, counter);
	tally_count(&qp->tally, counter);
}

static inline int
qp_burst(const struct uroce_qp *qp)
{
	return qp->transport->net->outbox.burst;
}

static inline uint32_t
qp_mtu(const struct uroce_qp *qp)
{
	return 1U << qp->mtu_shift;
}

static inline uint32_t
qp_packets_for(const struct uroce_qp *qp, uint32_t length)
{
	return length ? ((length - 1) >> qp->mtu_shift) + 1 : 1;
}

static inline struct uroce_sge
reth_range(const struct reth *reth)
{
	return (struct uroce_sge){ rte_be_to_cpu_64(reth->addr), rte_be_to_cpu_32(reth->length),
				   rte_be_to_cpu_32(reth->rkey) };
}

static inline struct reth
reth_of(const struct send_wqe *wqe, uint32_t offset, uint32_t length)
{
	return (struct reth){ .addr = rte_cpu_to_be_64(wqe->remote_addr + offset),
			      .rkey = rte_cpu_to_be_32(wqe->rkey),
			      .length = rte_cpu_to_be_32(length) };
}

static inline void
qp_raise(struct uroce_qp *qp, enum uroce_event_type type)
{
	event_note(&qp->transport->events, &qp->events, type);
}

/* Shows the application the completion at cq_next(). */
static inline void
qp_publish(struct uroce_qp *qp, struct cq_lane *lane, bool is_solicited)
{
	cq_publish(lane, is_solicited);
	if (lane->cq->channel)
		event_note(&qp->transport->notices, &lane->notice, 0);
}

static inline uint64_t
qp_now_ns(const struct uroce_qp *qp)
{
	return qp->transport->net->now_ns;
}

/* Of two rates, where 0 is no limit. */
static inline uint32_t
slower_of(uint32_t first, uint32_t second)
{
	return RTE_MIN(first - 1, second - 1) + 1;
}

static inline bool
qp_hold(struct uroce_qp *qp, struct early *early, const struct packet *packet)
{
	const bool is_held = early_hold(early, &qp->transport->early_pool, packet, qp_now_ns(qp));

	if (is_held)
		qp_count(qp, COUNTER_held_packets);
	return is_held;
}

static inline void
qp_drop_held(struct uroce_qp *qp, struct early *early, enum counter reason)
{
	counter_add(qp->transport->counters, reason, early_drop(early, &qp->transport->early_pool));
}

/* Keeps the reason for uroce_qp_failure(), and passes the fault on. */
static inline enum fault
qp_blame(struct uroce_qp *qp, struct refusal refusal, enum fault fault)
{
	qp->blamed = refusal;
	qp->blamed_fault = fault;
	return fault;
}

static inline enum fault
qp_blame_key(struct uroce_qp *qp, const struct sg_cursor *cursor, enum fault fault)
{
	return qp_blame(qp, (struct refusal){ cursor->verdict, cursor->sge->lkey }, fault);
}

static inline struct send_wqe *
sq_entry(const struct uroce_qp *qp, uint32_t index)
{
	return wq_entry(&qp->sq, index);
}

/* Work that sends nothing is finished as soon as all before it is. */
static inline void
sq_pass_local(struct uroce_qp *qp)
{
	struct requester *req = &qp->req;

	while (req->acked != req->started &&
	       work_is_local(&work_table[sq_entry(qp, req->acked)->kind]))
		req->acked++;
	if ((int32_t)(req->acked - req->sending) > 0)
		req->sending = req->acked;
}

/* The end of the requests that may be sent. */
static inline uint32_t
sq_limit(const struct uroce_qp *qp)
{
	switch (qp_state(qp)) {
	case UROCE_QPS_RTS:
		return wq_posted(&qp->sq);
	case UROCE_QPS_SQD:
		return qp->req.started;
	default:
		return qp->req.sending;
	}
}

/* How many packets there are from `psn` to the end of its piece of a READ; 1 for an atomic. */
static inline uint32_t
piece_rest(const struct requester *req, const struct send_wqe *wqe, uint32_t psn)
{
	const uint32_t rest =
		RTE_MIN(wqe->end_psn - psn,
			READ_PIECE_PACKETS - (psn - wqe->first_psn) % READ_PIECE_PACKETS);

	return psn == req->cut_psn ? rest : RTE_MIN(rest, req->cut_psn - psn);
}

/*
 * Where the response with this PSN begins in a READ. The peer would fetch a word twice if two
 * pieces shared it, so the first piece ends `skew` bytes early, at an aligned address.
 */
static inline uint32_t
fetch_offset(const struct uroce_qp *qp, const struct send_wqe *wqe, uint32_t psn)
{
	const uint32_t index = psn - wqe->first_psn;
	uint32_t offset = index << qp->mtu_shift;

	if (unlikely(wqe->skew) && index >= READ_PIECE_PACKETS)
		offset -= wqe->skew;
	return RTE_MIN(offset, wqe->head.length);
}

/* Call it when unacked_psn or next_psn has moved. */
static inline void
requester_recharge(struct uroce_qp *qp)
{
	const uint32_t in_flight = qp->req.next_psn - qp->req.unacked_psn;

	qp->transport->in_flight[qp->req.is_unheard] += in_flight - qp->req.charged;
	qp->transport->senders[qp->req.is_unheard] += (in_flight > 0) - (qp->req.charged > 0);
	qp->req.charged = in_flight;
	if (in_flight < STREAM_PACKETS &&
	    atomic_load_explicit(&qp->is_streaming, memory_order_relaxed))
		qp->is_streaming = false;
}

static inline void
requester_set_unheard(struct uroce_qp *qp, bool is_unheard)
{
	qp->transport->in_flight[qp->req.is_unheard] -= qp->req.charged;
	qp->transport->senders[qp->req.is_unheard] -= qp->req.charged > 0;
	qp->req.is_unheard = is_unheard;
	qp->req.charged = 0;
	requester_recharge(qp);
}

/* Makes it the reason that uroce_qp_failure() gives. */
static inline void
qp_set_fault(struct uroce_qp *qp, enum fault fault)
{
	qp->fault = fault;
	qp->refusal = qp->blamed_fault == fault ? qp->blamed : (struct refusal){ 0 };
}

#endif
