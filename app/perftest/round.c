/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Both loops do the same three things: post all that may be posted, let the pipeline move a burst,
 * take a batch of completions. They make no system call and allocate nothing.
 */
#include "round.h"

#include "exchange.h"
#include "histogram.h"
#include "meter.h"
#include "receiver.h"
#include "sender.h"
#include "watch.h"

#include <string.h>
#include <sys/param.h>

#define CACHE_LINE_BYTES 64
/* Credit counts modulo 256. */
#define MAX_SLOTS 128
#define COMPLETION_BATCH 128
/* Completions come in bunches of up to a window, which must not pass for speed. */
#define WINDOWS_PER_SLICE 8
/* The first interval includes the wait for the peer to begin. */
#define FIRST_TIMED_POST 2

static uint32_t
window_of(const struct session *session)
{
	const struct round *round = &session->round;
	uint32_t depth = (uint32_t)session->options->tx_depth;

	/* A ping-pong rewrites its buffer, which is allowed at once only if posting has copied it.
	 */
	if (session->test->is_latency)
		return round->is_inline ? depth : 1;
	return session->test->verify ? MIN(depth, round->slots) : depth;
}

void
round_prepare(struct session *session, uint32_t size)
{
	const struct options *options = session->options;
	const struct settings *test = session->test;
	struct round *round = &session->round;
	bool has_slots = test->verify && !test->is_latency;
	size_t slot_bytes = roundup((size_t)size, CACHE_LINE_BYTES);

	*round = (struct round){
		.size = size,
		.slots = has_slots ? (uint32_t)MIN(session->area_bytes / slot_bytes, MAX_SLOTS) : 1,
		.slot_bytes = slot_bytes,
		.is_inline = size <= options->inline_size,
		.uses_credits = has_slots && test_pushes_data(test),
	};
	round->window = window_of(session);
	round->list = (uint32_t)MIN(options->post_list, round->window);
	round->cq_mod = (uint32_t)MIN(options->cq_mod, round->window);
	if (session->sends)
		sender_prepare(session);
	if (session->receives)
		receiver_prepare(session);
}

static inline void
take_completions(struct session *session)
{
	struct uroce_wc batch[COMPLETION_BATCH];
	int count = uroce_poll_cq(session->cq, COMPLETION_BATCH, batch);

	session_require(session, count >= 0, "poll the CQ");
	for (const struct uroce_wc *wc = batch; wc < batch + count; wc++) {
		struct lane *lane = wc->qp_context;

		if (wc->status != UROCE_WC_SUCCESS)
			session_fail(session, "a work request failed: %s",
				     uroce_wc_status_str(wc->status));
		if (wc->opcode & UROCE_WC_RECV)
			receiver_complete(session, lane, wc);
		else if (wc->wr_id == CREDIT_WR_ID)
			receiver_complete_credit(session, lane);
		else
			sender_complete(session, lane, wc);
	}
	if (session->receives)
		receiver_scan(session);
}

/* As in perftest, the server begins a write_lat and the client a send_lat. */
static bool
only_replies(const struct session *session)
{
	return test_is_ping_pong(session->test) &&
	       session->is_client == (session->test->verb == VERB_WRITE);
}

/* Gives a timed round its goals, as they become known. */
static void
wind_down(struct session *session, bool time_is_up)
{
	struct round *round = &session->round;
	bool is_ping_pong = test_is_ping_pong(session->test);

	/* A stock peer stops by its own clock, and leaves the rest unanswered. */
	if (!session->peer_is_uroce) {
		if (time_is_up)
			round->completion_goal = round->arrival_goal = 0;
		return;
	}
	if (time_is_up && round->completion_goal == ENDLESS && !only_replies(session)) {
		sender_finish(session);
		if (is_ping_pong)
			round->arrival_goal = round->completion_goal;
	}
	if (session->sends && !is_ping_pong && round->completed >= round->completion_goal)
		exchange_tell_count(session);
	if (round->arrival_goal == ENDLESS && session->watch.peer_has_spoken) {
		round->arrival_goal = exchange_learn_count(session);
		/* The end that leads a ping-pong speaks when it has had every reply. */
		if (is_ping_pong)
			round->completion_goal = 0;
	}
}

static inline bool
is_over(struct session *session, const struct meter *meter)
{
	const struct round *round = &session->round;

	if (session->test->duration_s)
		wind_down(session, meter->phase == METER_TIME_IS_UP);
	return round->completed >= round->completion_goal &&
	       round->arrived >= round->arrival_goal && !round->credits_in_flight;
}

static inline uint64_t
messages_to_meter(const struct session *session)
{
	const struct round *round = &session->round;
	bool counts_both_ways = session->test->verb == VERB_SEND && session->test->duration_s;

	if (counts_both_ways)
		return round->completed + round->arrived;
	return session->sends ? round->completed : round->arrived;
}

static struct result
measure_bandwidth(struct session *session)
{
	const struct round *round = &session->round;
	struct meter meter;

	meter_start(&meter, session->test->duration_s,
		    (uint64_t)WINDOWS_PER_SLICE * round->window * session->lane_count);
	while (!is_over(session, &meter)) {
		if (session->sends)
			sender_fill(session);
		watch_turn(session);
		take_completions(session);
		meter_update(&meter, session->watch.now_ns, messages_to_meter(session));
	}
	meter_stop(&meter, messages_to_meter(session));

	return (struct result){
		.size = round->size,
		.iterations = meter_count(&meter),
		.msg_per_s = meter_average_per_s(&meter),
		.peak_msg_per_s = meter_peak_per_s(&meter),
	};
}

static struct result
summarise_latency(const struct session *session, const struct histogram *samples)
{
	const struct settings *test = session->test;
	/* A sample is a round trip, and perftest counts half of a ping-pong's. */
	double to_us = (test_is_ping_pong(test) ? 0.5 : 1) / NS_PER_US;

	return (struct result){
		.size = session->round.size,
		.iterations = test->duration_s ? samples->count : test->iterations,
		.msg_per_s = samples->sum_ns ? NS_PER_S / histogram_mean_ns(samples) : 0,
		.latency_us = {
			.min = (double)samples->min_ns * to_us,
			.median = histogram_percentile_ns(samples, 500) * to_us,
			.p99 = histogram_percentile_ns(samples, 990) * to_us,
			.p999 = histogram_percentile_ns(samples, 999) * to_us,
			.max = (double)samples->max_ns * to_us,
			.mean = histogram_mean_ns(samples) * to_us,
			.deviation = histogram_deviation_ns(samples) * to_us,
		},
	};
}

/* A sample is the time from one post to the next. The clock is read while the message travels. */
static void
sample_latency(struct session *session, struct histogram *samples)
{
	struct lane *lane = &session->lanes[0];
	uint64_t head_start = !only_replies(session);
	struct meter meter = { 0 };
	uint64_t posted_at_ns = 0;

	while (!is_over(session, &meter)) {
		bool is_our_turn = !session->receives || lane->posted < lane->arrived + head_start;
		bool has_posted = is_our_turn && sender_post_one(session, lane);

		watch_turn(session);
		if (has_posted) {
			uint64_t now_ns = clock_ns();

			if (meter.phase == METER_MEASURING)
				histogram_add(samples, now_ns - posted_at_ns);
			if (lane->posted == FIRST_TIMED_POST)
				meter_start(&meter, session->test->duration_s, ENDLESS);
			posted_at_ns = now_ns;
		}
		take_completions(session);
		meter_update(&meter, session->watch.now_ns, 0);
	}
}

static struct result
measure_latency(struct session *session)
{
	static struct histogram samples;

	memset(&samples, 0, sizeof(samples));
	sample_latency(session, &samples);
	return summarise_latency(session, &samples);
}

struct result
round_measure(struct session *session)
{
	watch_begin_measuring(session);
	struct result result =
		session->test->is_latency ? measure_latency(session) : measure_bandwidth(session);

	watch_end_measuring(session);
	return result;
}
