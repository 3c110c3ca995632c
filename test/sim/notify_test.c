/* SPDX-License-Identifier: BSD-3-Clause */
/* Completion channels, and what else a CQ does: resizing and timestamps. */
#include "fixture/keys.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define EXPECT_NOTICE(of) STEP(expect_notice(of))

enum {
	PATIENCE_MS = 30000,
	WAKE_UPS = 1000,
	RESIZES = 20000,
};

/* `qp` is the far node's, and completes on `cq`. Its peer is the near node's QP. */
static struct node *near, *far;
static struct uroce_comp_channel *channel;
static struct uroce_cq *cq;
static struct uroce_qp *qp;

static struct uroce_cq *
make_cq(uint32_t cqe)
{
	const struct uroce_cq_init_attr attr = {
		.size = sizeof(attr), .cqe = cqe, .channel = channel, .cq_context = &channel
	};

	return OWN(uroce_create_cq(far->device, &attr));
}

static void
open_in_mode(void **state, enum uroce_mode mode)
{
	struct setup setup = default_setup;

	destroy_owned();
	setup.mode = mode;
	setup.qp.timeout = 0;

	struct world *world = world_open(state, 0);

	near = node_add(world, NULL);
	far = node_add(world, &setup);
	channel = OWN(uroce_create_comp_channel(far->device));
	cq = make_cq(8);
	qp = own_qp(far->pd, cq, UROCE_QPT_RC);
	qp_join(near->qp, qp, &setup.qp);
}

static void
open_channel(void **state)
{
	open_in_mode(state, UROCE_MODE_EMBEDDED);
}

static void
deliver(uint64_t id, unsigned int flags)
{
	POST_RECV(far, .qp = qp, .id = id, .length = 1000);
	POST(near, SEND, .length = 600, .flags = flags);
	EXPECT_DONE(near, 0, SEND);
}

/* NULL for none. */
static void
expect_notice(const struct uroce_cq *want)
{
	struct uroce_cq *got = NULL;

	world_settle(far->world);
	CHECK_EQUAL(is_readable(uroce_comp_channel_fd(channel)), want != NULL);
	CHECK_EQUAL(-uroce_get_cq_event(channel, 0, &got), want ? 0 : EAGAIN);
	CHECK(got == want, "the event names another CQ");
}

static void
expect_ids(uint64_t first, uint64_t end)
{
	struct uroce_wc wc;

	for (uint64_t id = first; id < end; id++) {
		assert_int_equal(uroce_poll_cq(cq, 1, &wc), 1);
		assert_int_equal(wc.wr_id, id);
	}
}

static void
each_arming_gives_one_event_for_a_later_completion(void **state)
{
	open_channel(state);
	deliver(0, UROCE_SEND_SOLICITED);
	EXPECT_NOTICE(NULL);
	EXPECT_OK(uroce_req_notify_cq(cq, false));
	EXPECT_OK(uroce_req_notify_cq(cq, false));
	EXPECT_NOTICE(NULL);
	deliver(1, 0);
	EXPECT_NOTICE(cq);
	deliver(2, 0);
	EXPECT_NOTICE(NULL);
	for (int id = 3; id < 6; id++) {
		EXPECT_OK(uroce_req_notify_cq(cq, false));
		deliver(id, 0);
	}
	for (int i = 0; i < 3; i++)
		EXPECT_NOTICE(cq);
	EXPECT_NOTICE(NULL);
	expect_ids(0, 6);
	assert_ptr_equal(uroce_cq_context(cq), &channel);
}

static void
unsignaled_request_raises_nothing(void **state)
{
	open_channel(state);
	EXPECT_OK(uroce_req_notify_cq(cq, false));
	POST(far, RDMA_WRITE, .qp = qp, .unsignaled = true);
	EXPECT_NOTICE(NULL);
	POST(far, RDMA_WRITE, .qp = qp);
	EXPECT_NOTICE(cq);
}

static void
solicited_only_passes_over_all_but_solicited_receives(void **state)
{
	open_channel(state);
	EXPECT_OK(uroce_req_notify_cq(cq, true));
	deliver(0, 0);
	POST_RECV(near, .id = 1);
	POST(far, SEND, .qp = qp, .flags = UROCE_SEND_SOLICITED);
	EXPECT_DONE(near, 1, RECV);
	EXPECT_NOTICE(NULL);
	deliver(0, UROCE_SEND_SOLICITED);
	EXPECT_NOTICE(cq);

	EXPECT_OK(uroce_req_notify_cq(cq, true));
	POST_RECV(far, .qp = qp);
	POST(near, RDMA_WRITE_WITH_IMM, .flags = UROCE_SEND_SOLICITED);
	EXPECT_NOTICE(cq);
}

static void
solicited_only_wakes_for_errors(void **state)
{
	open_channel(state);
	EXPECT_OK(uroce_req_notify_cq(cq, true));
	POST(far, SEND, .qp = qp, .length = 8, .lkey = far->lkey ^ 1, .unsignaled = true);
	EXPECT_NOTICE(cq);
	EXPECT_OK(uroce_req_notify_cq(cq, true));
	POST_RECV(far, .qp = qp);
	EXPECT_NOTICE(cq);
}

static void
wider_arming_wins_in_either_order(void **state)
{
	open_channel(state);
	for (int i = 0; i < 2; i++) {
		EXPECT_OK(uroce_req_notify_cq(cq, i));
		EXPECT_OK(uroce_req_notify_cq(cq, !i));
		deliver(0, 0);
		EXPECT_NOTICE(cq);
		deliver(0, UROCE_SEND_SOLICITED);
		EXPECT_NOTICE(NULL);
	}
}

/* Raises an event of a new CQ, which no QP uses afterwards. */
static struct uroce_cq *
raise_another(void)
{
	struct uroce_cq *other = make_cq(1);
	struct uroce_qp *flushed = own_qp(far->pd, other, UROCE_QPT_RC);

	connect_qps(flushed, flushed);
	POST_RECV(far, .qp = flushed);
	EXPECT_OK(uroce_req_notify_cq(other, false));
	EXPECT_OK(qp_move(flushed, UROCE_QPS_ERR));
	EXPECT_OK(destroy(flushed));
	return other;
}

static void
events_come_oldest_first_but_for_those_withdrawn(void **state)
{
	struct uroce_cq *cqs[5];

	open_channel(state);
	for (int i = 0; i < 4; i++)
		cqs[i] = raise_another();
	EXPECT_NOTICE(cqs[0]);
	cqs[4] = raise_another();
	EXPECT_OK(destroy(cqs[2]));
	EXPECT_NOTICE(cqs[1]);
	EXPECT_NOTICE(cqs[3]);
	EXPECT_OK(destroy(cqs[4]));
	EXPECT_NOTICE(NULL);
}

static void
repeated_events_keep_their_order_and_go_with_their_cq(void **state)
{
	struct uroce_cq *cqs[3];
	struct uroce_qp *qps[3];
	const int turns[] = { 0, 0, 2, 1, 2, 0, 1, 2, 2 };

	open_channel(state);
	for (int i = 0; i < 3; i++) {
		cqs[i] = make_cq(8);
		qps[i] = own_qp(far->pd, cqs[i], UROCE_QPT_RC);
		connect_qps(qps[i], qps[i]);
		EXPECT_OK(qp_move(qps[i], UROCE_QPS_ERR));
	}
	for (size_t i = 0; i < RTE_DIM(turns); i++) {
		EXPECT_OK(uroce_req_notify_cq(cqs[turns[i]], false));
		POST_RECV(far, .qp = qps[turns[i]]);
		world_settle(far->world);
	}
	for (size_t i = 0; i < 3; i++)
		EXPECT_NOTICE(cqs[turns[i]]);
	EXPECT_OK(destroy(qps[2]));
	EXPECT_OK(destroy(cqs[2]));
	for (size_t i = 3; i < RTE_DIM(turns); i++)
		if (turns[i] != 2)
			EXPECT_NOTICE(cqs[turns[i]]);
	EXPECT_NOTICE(NULL);
}

static bool arms_for_solicited;

/* Does what another thread could, between a completion and the end of its round. */
static bool
poll_and_arm(void *taken, const struct link *from, const uint8_t *frame __rte_unused,
	     uint32_t length __rte_unused)
{
	struct uroce_wc wc;

	if (from == far->link && uroce_poll_cq(cq, 1, &wc) == 1) {
		++*(int *)taken;
		uroce_req_notify_cq(cq, arms_for_solicited);
	}
	return true;
}

/* The round that completes a READ sends the WRITE that a fence has held. */
static void
complete_and_rearm_within_a_round(void)
{
	int taken = 0;

	POST(far, RDMA_READ, .qp = qp, .rkey = near->rkey, .remote = (uintptr_t)near->out);
	POST(far, RDMA_WRITE, .qp = qp, .flags = UROCE_SEND_FENCE, .unsignaled = true);
	sim_wire_set_tap(far->world->wire, poll_and_arm, &taken);
	world_settle(far->world);
	sim_wire_set_tap(far->world->wire, NULL, NULL);
	assert_int_equal(taken, 1);
}

static void
polled_completion_meets_the_arming_before_it_and_not_the_one_after(void **state)
{
	for (int i = 0; i < 4; i++) {
		const bool was_armed = i & 1;

		arms_for_solicited = i & 2;
		open_channel(state);
		if (was_armed)
			EXPECT_OK(uroce_req_notify_cq(cq, false));
		complete_and_rearm_within_a_round();
		if (was_armed)
			EXPECT_NOTICE(cq);
		EXPECT_NOTICE(NULL);
		deliver(0, 0);
		EXPECT_NOTICE(arms_for_solicited ? NULL : cq);
		deliver(0, UROCE_SEND_SOLICITED);
		EXPECT_NOTICE(arms_for_solicited ? cq : NULL);
	}
}

static void
descriptor_serves_edge_triggered_epoll_when_non_blocking(void **state)
{
	const int epoll = epoll_create1(0);
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	open_channel(state);

	const int fd = uroce_comp_channel_fd(channel);

	assert_true(fcntl(fd, F_GETFD) & FD_CLOEXEC);
	assert_int_equal(fcntl(fd, F_SETFL, O_NONBLOCK), 0);
	assert_int_equal(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event), 0);
	for (int i = 0; i < 3; i++) {
		EXPECT_OK(uroce_req_notify_cq(cq, false));
		assert_int_equal(epoll_wait(epoll, &event, 1, 0), 0);
		deliver(0, 0);
		assert_int_equal(epoll_wait(epoll, &event, 1, 0), 1);
		EXPECT_NOTICE(cq);
	}
	close(epoll);
}

static uint64_t
real_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static void
ignore(int signal)
{
	(void)signal;
}

static void
wait_ends_at_its_timeout_or_a_signal(void **state)
{
	struct uroce_cq *got;

	open_channel(state);

	const uint64_t start_ns = real_time_ns();

	assert_int_equal(uroce_get_cq_event(channel, 20, &got), -EAGAIN);
	assert_true(real_time_ns() - start_ns >= 19 * MS);

	signal(SIGALRM, ignore);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 5000 }, { 0, 5000 } }, NULL);

	const int result = uroce_get_cq_event(channel, PATIENCE_MS, &got);

	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	assert_int_equal(result, -EINTR);
}

static void
misuse_of_a_channel_is_refused(void **state)
{
	open_channel(state);

	const struct uroce_cq_init_attr attr = { .size = sizeof(attr),
						 .cqe = 1,
						 .channel = channel };

	EXPECT_REFUSAL(uroce_req_notify_cq(far->cq, false), EINVAL, "channel");
	EXPECT_REFUSAL(destroy(channel), EBUSY, "CQ");
	EXPECT_NULL(uroce_create_cq(near->device, &attr), EINVAL, "device");
}

static void
resize_keeps_completions_and_the_arming(void **state)
{
	struct uroce_device_attr limits = { .size = sizeof(limits) };
	struct uroce_wc wc;

	open_channel(state);
	/* So that the entries lie across the ring's end. */
	for (int id = 0; id < 11; id++) {
		deliver(id, 0);
		if (id < 6)
			expect_ids(id, id + 1);
	}
	EXPECT_OK(uroce_req_notify_cq(cq, false));
	EXPECT_OK(uroce_query_device(far->device, &limits));
	EXPECT_REFUSAL(uroce_resize_cq(cq, 0), EINVAL, "cqe");
	EXPECT_REFUSAL(uroce_resize_cq(cq, limits.max_cqe + 1), EINVAL, "cqe");
	EXPECT_REFUSAL(uroce_resize_cq(cq, 4), EINVAL, "holds 5");
	EXPECT_OK(uroce_resize_cq(cq, 5));
	EXPECT_OK(uroce_resize_cq(cq, 21));
	for (int id = 11; id < 27; id++)
		deliver(id, 0);
	EXPECT_NOTICE(cq);
	expect_ids(6, 27);
	assert_int_equal(uroce_poll_cq(cq, 1, &wc), 0);
	EXPECT_NO_ASYNC(far);
}

static void
shrunk_cq_overruns_at_its_new_size(void **state)
{
	struct uroce_wc wc;

	open_channel(state);
	EXPECT_OK(uroce_resize_cq(cq, 3));
	for (int id = 0; id < 3; id++)
		deliver(id, 0);
	POST_RECV(far, .qp = qp);
	POST_RECV(far, .qp = qp);
	POST(near, SEND, .id = 1);
	EXPECT_ASYNC(far, CQ_ERR, cq);
	EXPECT_ASYNC(far, QP_FATAL, qp);
	EXPECT_NO_ASYNC(far);
	EXPECT_NO_COMPLETION(near);
	EXPECT_REFUSAL(uroce_resize_cq(cq, 100), EINVAL, "overrun");
	expect_ids(0, 3);
	assert_int_equal(uroce_poll_cq(cq, 1, &wc), -EOVERFLOW);
}

static void
timestamp_tells_when_it_happened_and_not_when_it_was_polled(void **state)
{
	struct uroce_wc wcs[2];

	open_channel(state);
	world_run(far->world, 3 * MS);

	const uint64_t start_ns = uroce_device_time_ns(far->device);

	deliver(0, 0);
	POST_RECV(far, .qp = qp);
	sim_wire_advance(far->world->wire, world_now_ns(far->world) + 5 * MS);
	EXPECT_OK(qp_move(qp, UROCE_QPS_ERR));
	world_run(far->world, 7 * MS);
	assert_int_equal(uroce_poll_cq(cq, 2, wcs), 2);
	assert_int_equal(wcs[0].timestamp_ns, start_ns);
	assert_int_equal(wcs[1].timestamp_ns, start_ns + 5 * MS);
	assert_int_equal(uroce_device_time_ns(far->device), start_ns + 12 * MS);
}

static atomic_bool stops;
static atomic_uint steps;

/* Sends the next message as soon as the last has been taken, which is when the taker arms. */
static void *
send_in_step(void *unused)
{
	struct uroce_wc wc;

	for (unsigned int sent = 0; !stops;) {
		if (sent == steps && !TRY_POST(near, SEND, .length = 0))
			sent++;
		uroce_poll_cq(near->cq, 1, &wc);
		sim_wire_advance(near->world->wire, world_now_ns(near->world) + 10 * US);
		if (!uroce_poll_pipeline(near->device, 0))
			usleep(1);
	}
	return unused;
}

static bool
sleep_for_completion(void)
{
	struct uroce_cq *got;
	struct uroce_wc wc;

	do {
		uroce_req_notify_cq(cq, false);
		if (uroce_poll_cq(cq, 1, &wc) == 1)
			return wc.status == UROCE_WC_SUCCESS;
	} while (!uroce_get_cq_event(channel, PATIENCE_MS, &got));
	return false;
}

static void
sleeper_misses_no_completion(void **state)
{
	const enum uroce_mode modes[] = { UROCE_MODE_ASSISTED, UROCE_MODE_DEDICATED };
	pthread_t thread;

	for (size_t i = 0; i < RTE_DIM(modes); i++) {
		open_in_mode(state, modes[i]);
		stops = false;
		steps = 0;
		POST_RECV(far, .qp = qp);
		assert_int_equal(pthread_create(&thread, NULL, send_in_step, NULL), 0);
		while (steps < WAKE_UPS && !TRY_POST_RECV(far, .qp = qp) && sleep_for_completion())
			steps++;
		stops = true;
		pthread_join(thread, NULL);
		assert_int_equal(steps, WAKE_UPS);
	}
}

static void *
resize_to_and_fro(void *unused)
{
	while (steps < RESIZES && !uroce_resize_cq(cq, steps % 2 ? 8 : 100))
		steps++;
	stops = true;
	return unused;
}

/* A poll that came back empty would send an armed caller to sleep on a CQ that is not. */
static void
poll_during_a_resize_finds_what_is_there(void **state)
{
	bool is_found = true;
	pthread_t thread;

	open_channel(state);
	EXPECT_OK(qp_move(qp, UROCE_QPS_ERR));
	stops = false;
	steps = 0;
	assert_int_equal(pthread_create(&thread, NULL, resize_to_and_fro, NULL), 0);
	for (uint64_t id = 0; !stops && is_found; id++) {
		struct uroce_wc wc;

		/* The move has flushed the receive when it returns. */
		is_found = !TRY_POST_RECV(far, .qp = qp, .id = id) && !qp_move(qp, UROCE_QPS_ERR) &&
			   uroce_poll_cq(cq, 1, &wc) == 1 && wc.wr_id == id;
	}
	pthread_join(thread, NULL);
	assert_true(is_found);
	assert_int_equal(steps, RESIZES);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		OWNING_TEST(each_arming_gives_one_event_for_a_later_completion),
		OWNING_TEST(unsignaled_request_raises_nothing),
		OWNING_TEST(solicited_only_passes_over_all_but_solicited_receives),
		OWNING_TEST(solicited_only_wakes_for_errors),
		OWNING_TEST(wider_arming_wins_in_either_order),
		OWNING_TEST(events_come_oldest_first_but_for_those_withdrawn),
		OWNING_TEST(repeated_events_keep_their_order_and_go_with_their_cq),
		OWNING_TEST(polled_completion_meets_the_arming_before_it_and_not_the_one_after),
		OWNING_TEST(descriptor_serves_edge_triggered_epoll_when_non_blocking),
		OWNING_TEST(wait_ends_at_its_timeout_or_a_signal),
		OWNING_TEST(misuse_of_a_channel_is_refused),
		OWNING_TEST(resize_keeps_completions_and_the_arming),
		OWNING_TEST(shrunk_cq_overruns_at_its_new_size),
		OWNING_TEST(timestamp_tells_when_it_happened_and_not_when_it_was_polled),
		OWNING_TEST(sleeper_misses_no_completion),
		OWNING_TEST(poll_during_a_resize_finds_what_is_there),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
