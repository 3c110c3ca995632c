/* SPDX-License-Identifier: BSD-3-Clause */
/* How a QP saves ACKs on a link that pays by the system call. */
#include "fixture/peer.h"
#include "fixture/thrift.h"

static struct peer *
connect_thrifty(void **state)
{
	struct setup setup = default_setup;
	struct peer *peer;

	setup.qp.retry_cnt = 1;
	peer = peer_connect(state, &setup);
	device_spare_acks(peer->node->device);
	return peer;
}

static void
whisper(struct peer *peer)
{
	POST(peer->node, SEND, .length = 8, .unsignaled = true);
	assert_false(TAKE_PACKET(peer)->ack_req);
}

static void
unsignaled_send_asks_for_its_ack_late_and_is_not_resent(void **state)
{
	struct peer *peer = connect_thrifty(state);

	whisper(peer);
	EXPECT_PAUSE(peer, TIMEOUT_NS / 4);
	assert_int_equal(peer_backlog(peer), 1);
	assert_int_equal(TAKE_PACKET(peer)->psn, 99);
	assert_true(peer->seen.ack_req && peer->seen.opcode == OP_WRITE_ONLY && !peer->seen.length);
	PEER_ACK(peer, 100);
	world_run(peer->world, 10 * TIMEOUT_NS);
	EXPECT_SILENCE(peer);
	EXPECT_COUNTER(peer->node, "late_ack_requests", 1);
	EXPECT_COUNTER(peer->node, "timeouts", 0);
}

static void
lost_unsignaled_send_is_resent_with_all_its_retries(void **state)
{
	struct peer *peer = connect_thrifty(state);

	whisper(peer);
	EXPECT_PAUSE(peer, TIMEOUT_NS / 4);
	TAKE_PACKET(peer);
	PEER_ACK(peer, 99);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 100, .length = 8, .ack_req = true);
	EXPECT_PAUSE(peer, TIMEOUT_NS);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 100, .length = 8, .ack_req = true);
}

static void
signaled_send_behind_it_gets_a_whole_timeout(void **state)
{
	struct peer *peer = connect_thrifty(state);

	whisper(peer);
	world_run(peer->world, TIMEOUT_NS / 5);
	POST(peer->node, SEND, .id = 1, .length = 8);
	EXPECT_PACKET(peer, OP_SEND_ONLY, 101, .length = 8, .ack_req = true);
	EXPECT_PAUSE(peer, TIMEOUT_NS);
	EXPECT_PSNS(peer, 100, 101);
}

static void
send_queue_never_fills_for_want_of_asking(void **state)
{
	struct peer *peer = connect_thrifty(state);
	int acks = 0;

	for (uint32_t psn = 100; psn < 1100; psn++) {
		POST(peer->node, SEND, .length = 8, .unsignaled = true);
		if (TAKE_PACKET(peer)->ack_req) {
			PEER_ACK(peer, psn);
			acks++;
		}
	}
	assert_in_range(acks, 1, 500);
}

static void
request_that_has_to_wait_asks_at_once(void **state)
{
	struct peer *peer = connect_thrifty(state);

	whisper(peer);
	POST(peer->node, LOCAL_INV, .flags = UROCE_SEND_FENCE);
	assert_true(TAKE_PACKET(peer)->ack_req);
	EXPECT_COUNTER(peer->node, "late_ack_requests", 1);
}

static void
ack_leaves_behind_a_request_that_is_ready(void **state)
{
	struct peer *peer = connect_thrifty(state);

	POST_RECV(peer->node, .length = 8);
	whisper(peer);
	PEER_SEND(peer, OP_SEND_ONLY, default_setup.qp.rq_psn, .length = 8, .ack_req = true);
	POST(peer->node, SEND, .length = 8);
	assert_int_equal(TAKE_PACKET(peer)->opcode, OP_SEND_ONLY);
	EXPECT_ACK(peer, default_setup.qp.rq_psn, 1);
}

static void
fourth_send_in_a_row_asks_for_its_ack(void **state)
{
	struct peer *peer = connect_thrifty(state);

	for (int i = 0; i < 3; i++)
		whisper(peer);
	POST(peer->node, SEND, .length = 8, .unsignaled = true);
	assert_true(TAKE_PACKET(peer)->ack_req);
}

/* Returns how many packets have left by the time that the posts have returned. */
static uint64_t
post_singly(struct peer *peer, int count, uint32_t length)
{
	const uint64_t before = node_counter(peer->node, "tx_frames");

	device_run_on_post(peer->node->device, true);
	while (count--)
		POST(peer->node, SEND, .length = length, .unsignaled = true);
	device_run_on_post(peer->node->device, false);
	return node_counter(peer->node, "tx_frames") - before;
}

static struct peer *
measure_distance(struct peer *peer, uint64_t rtt_ns)
{
	POST(peer->node, SEND, .length = 8);
	TAKE_PACKET(peer);
	world_run(peer->world, rtt_ns);
	PEER_ACK(peer, 100);
	world_settle(peer->world);
	return peer;
}

static void
short_posts_behind_a_stream_leave_together_with_the_next_round(void **state)
{
	struct peer *peer = measure_distance(connect_thrifty(state), 10000);

	assert_int_equal(post_singly(peer, 10, 8), 4);
	EXPECT_PSNS(peer, 101, 110);
	PEER_ACK(peer, 110);
	world_settle(peer->world);
	assert_int_equal(post_singly(peer, 1, 8), 1);
}

static void
long_post_behind_a_stream_leaves_at_once(void **state)
{
	struct peer *peer = measure_distance(connect_thrifty(state), 10000);

	assert_int_equal(post_singly(peer, 5, 8), 4);
	assert_int_equal(post_singly(peer, 1, 20 * 256), 1 + 20);
}

/* Four of these make a burst. The first request of all has measured the distance. */
static void
long_posts_wait_for_each_other_once_two_bursts_are_unpolled(void **state)
{
	struct setup setup = default_setup;

	setup.qp.path_mtu = UROCE_MTU_4096;

	struct peer *peer = peer_connect(state, &setup);

	device_spare_acks(peer->node->device);
	measure_distance(peer, 10000);
	for (int i = 1; i < 8; i++)
		assert_int_equal(post_singly(peer, 1, 65536), 16);
	PEER_ACK(peer, 100 + 6 * 16);
	world_settle(peer->world);
	assert_int_equal(post_singly(peer, 3, 65536), 0);
	assert_true(post_singly(peer, 1, 65536) > 0);

	EXPECT_DONE(peer->node, 0, SEND);
	world_settle(peer->world);
	assert_int_equal(post_singly(peer, 1, 65536), 16);
}

static void
no_post_waits_where_the_ack_takes_long(void **state)
{
	assert_int_equal(post_singly(measure_distance(connect_thrifty(state), 300000), 10, 8), 10);
}

/* Were the ACK lost, nothing would bring another round. */
static void
no_post_waits_without_a_timeout(void **state)
{
	struct setup setup = default_setup;

	setup.qp.timeout = 0;

	struct peer *peer = peer_connect(state, &setup);

	device_spare_acks(peer->node->device);
	assert_int_equal(post_singly(measure_distance(peer, 10000), 10, 8), 10);
}

/* Probes come ever more rarely. */
static void
no_post_waits_once_the_ack_is_overdue(void **state)
{
	const uint64_t rtt_ns = 10000;
	struct peer *peer = measure_distance(connect_thrifty(state), rtt_ns);

	assert_int_equal(post_singly(peer, 4, 8), 4);
	world_run(peer->world, 3 * rtt_ns);
	EXPECT_COUNTER(peer->node, "loss_probes", 1);
	assert_int_equal(post_singly(peer, 3, 8), 3);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(unsignaled_send_asks_for_its_ack_late_and_is_not_resent),
		SIM_TEST(lost_unsignaled_send_is_resent_with_all_its_retries),
		SIM_TEST(signaled_send_behind_it_gets_a_whole_timeout),
		SIM_TEST(send_queue_never_fills_for_want_of_asking),
		SIM_TEST(request_that_has_to_wait_asks_at_once),
		SIM_TEST(ack_leaves_behind_a_request_that_is_ready),
		SIM_TEST(fourth_send_in_a_row_asks_for_its_ack),
		SIM_TEST(short_posts_behind_a_stream_leave_together_with_the_next_round),
		SIM_TEST(long_post_behind_a_stream_leaves_at_once),
		SIM_TEST(long_posts_wait_for_each_other_once_two_bursts_are_unpolled),
		SIM_TEST(no_post_waits_where_the_ack_takes_long),
		SIM_TEST(no_post_waits_without_a_timeout),
		SIM_TEST(no_post_waits_once_the_ack_is_overdue),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
