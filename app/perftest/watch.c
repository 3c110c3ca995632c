/* SPDX-License-Identifier: BSD-3-Clause */
#include "watch.h"

#include "channel.h"
#include "report.h"
#include "terminal.h"

#include <inttypes.h>
#include <poll.h>
#include <sched.h>

/* Longer than a round trip, so that a peer with a CPU of its own never costs a system call. */
#define SPIN_NS (50 * NS_PER_US)
#define CHECKS_PER_S 10
/* A stock write_lat hangs up on seeing the last message, perhaps before we see its ACK. */
#define CHECKS_AFTER_HANG_UP 3
/* Credit raises no event. */
#define SLEEP_FOR_CREDIT_MS 1

static uint64_t
messages_moved(const struct session *session)
{
	return session->round.completed + session->round.arrived;
}

/* The peer may be waiting for this very CPU. */
static void
yield_if_idle(struct session *session)
{
	struct watch *watch = &session->watch;

	if (watch->saw_packets || watch->busy_messages != messages_moved(session)) {
		watch->saw_packets = false;
		watch->busy_messages = messages_moved(session);
		watch->busy_at_ns = watch->now_ns;
	} else if (session->shares_cpu || watch->now_ns - watch->busy_at_ns > SPIN_NS) {
		sched_yield();
	}
}

static void
check_channel(struct session *session)
{
	struct channel_state peer = channel_look(session);

	session->watch.peer_has_spoken = peer.has_spoken;
	if (peer.has_hung_up && ++session->watch.checks_since_hang_up > CHECKS_AFTER_HANG_UP)
		session_fail_deserted(session);
}

static uint64_t
sum_psns(struct session *session, struct uroce_qp *qp)
{
	/* Asking for credit moves our PSN, whether or not anybody answers. */
	bool probes = session->counts_loss && session->round.uses_credits;
	struct uroce_qp_attr attr;

	session_require(session, !uroce_query_qp(qp, &attr, UROCE_QP_RQ_PSN | UROCE_QP_SQ_PSN),
			"query a QP");
	return attr.rq_psn + (probes ? 0 : attr.sq_psn);
}

/*
 * A number that changes while the peer takes part, even if nothing completes here: at a passive
 * end, or within a long message. Other people's traffic does not change it.
 */
static uint64_t
read_pulse(struct session *session)
{
	uint64_t pulse = 0;

	for (uint32_t i = 0; i < session->lane_count; i++) {
		const struct lane *lane = &session->lanes[i];

		pulse += sum_psns(session, lane->qp);
		if (lane->twin)
			pulse += sum_psns(session, lane->twin);
	}
	/* The PSNs stand still while the response to a long READ goes out. */
	if (session->test->verb == VERB_READ && session->is_target)
		pulse += session_counter(session, "tx_zero_copy") +
			 session_counter(session, "tx_copied");
	return pulse;
}

static void
check_silence(struct session *session)
{
	struct watch *watch = &session->watch;

	if (watch->quiet_checks++ % CHECKS_PER_S)
		return;
	uint64_t pulse = read_pulse(session);
	uint64_t rnr_naks = session_counter(session, "rx_rnr_naks");

	/* Resending to a peer that posts no receives moves a PSN to and fro, for ever. */
	if (pulse != watch->pulse && rnr_naks == watch->rnr_naks)
		watch->quiet_checks = 1;
	watch->pulse = pulse;
	watch->rnr_naks = rnr_naks;
	if (watch->quiet_checks <= session->options->patience_s * CHECKS_PER_S)
		return;
	if (watch->is_measuring)
		terminal_say("stuck with %" PRIu64 " requests completed and %" PRIu64
			     " messages received",
			     session->round.completed, session->round.arrived);
	if (watch->is_measuring && session->test->is_latency && test_is_lossy(session->test))
		terminal_say("%s resends nothing, so one lost message ends a latency test",
			     transport_name(session->test->transport));
	session_fail(session,
		     "the peer has not answered for %" PRIu64 " s; check that it runs the same "
		     "test with the same flags, or raise --patience if it is just slow",
		     session->options->patience_s);
}

/* Time limits are counted in checks, so that they do not run out while this process is stopped. */
static void
check(struct session *session)
{
	struct watch *watch = &session->watch;
	uint64_t messages = messages_moved(session);

	session_obey_signals(session);
	check_channel(session);
	if (messages == watch->checked_messages && !session->options->connectionless)
		check_silence(session);
	else
		watch->quiet_checks = 0;
	if (watch->is_measuring && !session->test->endless)
		report_progress(session, watch->now_ns - watch->measuring_since_ns);
	watch->checked_messages = messages;
	watch->checked_at_ns = watch->now_ns;
}

void
watch_look_at_clock(struct session *session)
{
	struct watch *watch = &session->watch;

	watch->now_ns = clock_ns();
	if (watch->now_ns - watch->checked_at_ns >= NS_PER_S / CHECKS_PER_S)
		check(session);
}

void
watch_look(struct session *session)
{
	watch_look_at_clock(session);
	yield_if_idle(session);
}

void
watch_await_completion(struct session *session)
{
	struct watch *watch = &session->watch;
	int limit_ms = session->round.uses_credits ? SLEEP_FOR_CREDIT_MS : SLEEP_MS;
	struct uroce_cq *cq;

	/* A completion that came just before the request raises no event: poll once more first. */
	if (!watch->is_armed) {
		session_require(session, !uroce_req_notify_cq(session->cq, false),
				"ask for an event");
		watch->is_armed = true;
		return;
	}
	if (!uroce_get_cq_event(session->channel, limit_ms, &cq))
		watch->is_armed = false;
	watch_look_at_clock(session);
}

bool
watch_nap(struct session *session, int socket, short events)
{
	struct pollfd waiter = { .fd = socket, .events = events };

	session_obey_signals(session);
	watch_poll_device(session);
	return poll(&waiter, 1, 1) > 0;
}

void
watch_note_life(struct session *session)
{
	session->watch.quiet_checks = 0;
	session->watch.peer_has_spoken = false;
}

void
watch_begin_measuring(struct session *session)
{
	struct watch *watch = &session->watch;

	watch->is_measuring = true;
	watch->now_ns = clock_ns();
	watch->measuring_since_ns = watch->now_ns;
	/* So that a short round meets no check at all. */
	watch->checked_at_ns = watch->now_ns;
	session_obey_signals(session);
}

void
watch_end_measuring(struct session *session)
{
	session->watch.is_measuring = false;
	terminal_clear_progress();
}
