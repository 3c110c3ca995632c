/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The helper listens to the sockets, so that a program which sleeps or spins on memory is served at
 * once. While the program polls for itself, each packet would wake the helper in vain and take the
 * program's core, so it naps instead.
 */
#include "pipeline/pipeline.h"

#include <sys/eventfd.h>

enum {
	NS_PER_SECOND = 1000000000,
	TRUSTED_STREAK = 8,
	/* An application whose last round is older than this is no longer polling. */
	POLLING_NS = 20000,
	/* In a stream, waking up takes longer than the gaps last; `perf/compare udp-stock` shows
	 * it. */
	SPIN_AFTER_PACKETS = 256,
	STREAM_GAP_NS = 100000,
	/* Waking each millisecond takes 3% of the core of an application that polls without rest.
	 */
	TIRELESS_NAPS = 32,
	TIRELESS_GAP_NS = 500000,
	TIRELESS_NAP_NS = 4 * LAST_NAP_NS,
	TRUSTED_REPLIES = 4,
	LINGER_NS = 30000,
	REPLY_NS = 200000, /* with the helper's waking at both ends */
};

struct helper {
	struct pipeline *pipeline;
	uint64_t own_round_ns;
	uint64_t nap_ns;
	uint32_t streamed;	/* packets since the last gap, or round of the application's */
	uint32_t needless_naps; /* in a row, at whose end the application was at work */
	unsigned int fd_count;
	struct pollfd fds[1 + LINK_SOCKETS]; /* the bell comes first */
};

static void
extend_streak(struct watch *watch)
{
	const unsigned int streak = atomic_load_explicit(&watch->streak, memory_order_relaxed);

	if (streak < TRUSTED_STREAK)
		atomic_compare_exchange_strong(&watch->streak, &(unsigned int){ streak },
					       streak + 1);
}

/*
 * A program that plays ping-pong with WRITEs polls for its ACK, and then spins on memory. Waking
 * the helper for the reply takes several times as long as the reply does, so once that has happened
 * a few times, the poll stays for it. `perf/compare udp-stock-latency` shows the gain.
 */
int
watch_linger(struct pipeline *pipeline)
{
	struct watch *watch = &pipeline->watch;
	const bool was_in_flight = watch->was_in_flight;
	const uint64_t acked_ns = pipeline->net.now_ns;
	int moved = 0;

	watch->was_in_flight = pipeline->transport.in_flight[false];
	if (!pipeline->arrived)
		return 0;
	watch->acked_ns = 0;
	if (!was_in_flight || watch->was_in_flight || pipeline->arrived > 1)
		return 0;
	while (watch->replies == TRUSTED_REPLIES && !moved &&
	       pipeline->net.now_ns - acked_ns < LINGER_NS)
		moved = pipeline_round(pipeline);
	if (!moved) {
		watch->replies -= watch->replies == TRUSTED_REPLIES;
		watch->acked_ns = acked_ns;
	}
	return moved;
}

/* For a packet that the application was not polling for. */
static void
count_reply(struct watch *watch, uint64_t now_ns)
{
	if (watch->acked_ns)
		watch->replies = now_ns - watch->acked_ns < REPLY_NS
					 ? RTE_MIN(watch->replies + 1, (uint32_t)TRUSTED_REPLIES)
					 : 0;
}

void
watch_hand_over(struct pipeline *pipeline, bool has_received)
{
	struct watch *watch = &pipeline->watch;

	if (has_received)
		extend_streak(watch);
	if (watch->wake_ns && (watch->streak == TRUSTED_STREAK ||
			       pipeline_rest_until_ns(pipeline) < watch->wake_ns)) {
		watch->wake_ns = 0;
		eventfd_write(watch->bell, 1);
	}
}

/* With nap(): it sees the streak end, or we see it napping. */
void
watch_expect_sleep(struct pipeline *pipeline)
{
	struct watch *watch = &pipeline->watch;

	watch->streak = 0;
	if (watch->is_napping && atomic_exchange(&watch->is_napping, false))
		eventfd_write(watch->bell, 1);
}

/* With listen_for(): it sees the knock, or we see it listening. */
void
watch_knock(struct pipeline *pipeline)
{
	struct watch *watch = &pipeline->watch;

	if (watch->is_listening && atomic_exchange(&watch->is_listening, false))
		eventfd_write(watch->bell, 1);
}

static void
sleep_on(struct helper *helper, unsigned int fd_count, uint64_t time_ns)
{
	const struct timespec time = { (time_t)(time_ns / NS_PER_SECOND),
				       (long)(time_ns % NS_PER_SECOND) };
	eventfd_t rings;

	if (ppoll(helper->fds, fd_count, &time, NULL) > 0 && helper->fds[0].revents)
		eventfd_read(helper->fds[0].fd, &rings);
}

static void
listen_for(struct helper *helper, uint64_t time_ns)
{
	struct pipeline *pipeline = helper->pipeline;

	pipeline->watch.is_listening = true;
	if (!pipeline->is_knocked)
		sleep_on(helper, helper->fd_count, time_ns);
	atomic_store_explicit(&pipeline->watch.is_listening, false, memory_order_relaxed);
}

static uint64_t
next_nap_ns(struct helper *helper)
{
	const uint64_t nap_ns = helper->nap_ns;

	helper->nap_ns = RTE_MIN(nap_ns * 2, (uint64_t)LAST_NAP_NS);
	return nap_ns;
}

static bool
has_application_run(const struct helper *helper, int64_t within_ns)
{
	struct pipeline *pipeline = helper->pipeline;
	const uint64_t round_ns = pipeline->last_round_ns;

	return round_ns != helper->own_round_ns &&
	       (int64_t)(pipeline->link->ops->now_ns(pipeline->link) - round_ns) < within_ns;
}

static void
nap(struct helper *helper, bool is_for_streak)
{
	struct watch *watch = &helper->pipeline->watch;
	const bool is_tireless = helper->needless_naps == TIRELESS_NAPS;

	watch->is_napping = true;
	if (!is_for_streak || watch->streak == TRUSTED_STREAK)
		sleep_on(helper, 1, is_tireless ? TIRELESS_NAP_NS : next_nap_ns(helper));
	watch->is_napping = false;
	if (watch->streak == TRUSTED_STREAK && has_application_run(helper, TIRELESS_GAP_NS))
		helper->needless_naps += !is_tireless;
	else
		helper->needless_naps = 0;
}

/* One whose last round brought it something may have left to deal with that. */
static bool
is_application_polling(const struct helper *helper, bool counts_busy_rounds)
{
	const struct pipeline *pipeline = helper->pipeline;

	return (counts_busy_rounds || pipeline->last_round_ns != pipeline->last_traffic_ns) &&
	       has_application_run(helper, POLLING_NS);
}

/* Before a round of ours. */
static void
end_broken_stream(struct helper *helper)
{
	const struct pipeline *pipeline = helper->pipeline;

	if (pipeline->last_round_ns != helper->own_round_ns ||
	    pipeline->link->ops->now_ns(pipeline->link) - pipeline->last_traffic_ns > STREAM_GAP_NS)
		helper->streamed = 0;
}

/* With the token, which it gives back. */
static void
serve_and_listen(struct helper *helper)
{
	struct pipeline *pipeline = helper->pipeline;
	struct watch *watch = &pipeline->watch;
	const bool is_preempting = is_application_polling(helper, false);

	end_broken_stream(helper);
	if (!has_application_run(helper, TIRELESS_GAP_NS))
		helper->needless_naps = 0;

	int moved = pipeline_round(pipeline);

	if (pipeline->arrived && !is_preempting)
		count_reply(watch, pipeline->net.now_ns);
	moved += watch_linger(pipeline);
	helper->streamed = RTE_MIN(helper->streamed + moved, (uint32_t)SPIN_AFTER_PACKETS);
	helper->own_round_ns = pipeline->net.now_ns;
	pipeline_serve_call(pipeline);
	if (!is_preempting)
		watch->streak = 0;
	else if (pipeline->arrived)
		extend_streak(watch);
	helper->fd_count =
		1 + pipeline->link->sockets->descriptors(pipeline->link, helper->fds + 1);

	const uint64_t now_ns = pipeline->net.now_ns, wake_ns = pipeline_rest_until_ns(pipeline);
	const bool spins = helper->streamed == SPIN_AFTER_PACKETS;
	const bool listens = wake_ns > now_ns && watch->streak < TRUSTED_STREAK && !spins;

	watch->wake_ns = listens ? wake_ns : 0;
	if (moved || listens)
		helper->nap_ns = FIRST_NAP_NS;
	if (pipeline_release_token(pipeline) || spins)
		return;
	if (listens)
		listen_for(helper, wake_ns - now_ns);
	else if (!moved) /* or the link is full, or a disk is busy */
		listen_for(helper, next_nap_ns(helper));
}

void *
watch_run(void *argument)
{
	struct pipeline *pipeline = argument;
	struct helper helper = { .pipeline = pipeline,
				 .nap_ns = FIRST_NAP_NS,
				 .fds = { { .fd = pipeline->watch.bell, .events = POLLIN } } };

	while (!pipeline->stopping) {
		if (pipeline->watch.streak == TRUSTED_STREAK &&
		    is_application_polling(&helper, true))
			nap(&helper, true);
		else if (pipeline_take_token(pipeline))
			serve_and_listen(&helper);
		else
			nap(&helper, false);
	}
	return NULL;
}
