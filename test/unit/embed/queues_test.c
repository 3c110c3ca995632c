/* SPDX-License-Identifier: BSD-3-Clause */
/* Several pipelines on the application's port. */
#include "host.h"

static struct uroce_port_queues pair[2];

/* The first pipeline gets the cable. */
static void
give_two_queues(void)
{
	pair[0] = near.queues;
	pair[1] = (struct uroce_port_queues){ 0, 0, .pool = far.pool };
	near.attr.queues = pair;
	near.attr.pipelines = 2;
}

static void
expect_refusal(const char *words)
{
	assert_null(uroce_open_port(&near.attr));
	assert_non_null(strstr(uroce_last_error(), words));
	give_two_queues();
}

static void
each_entry_is_checked(UNUSED void **state)
{
	give_two_queues();
	pair[1].tx_queue = HOST_QUEUE;
	expect_refusal("pipelines 0 and 1 have the same queue");
	pair[1].rx_queue = HOST_QUEUES;
	expect_refusal("has only 2");
	pair[1].reserved = 1;
	expect_refusal("reserved");
	pair[1].pool = NULL;
	expect_refusal("no pool");
	pair[1].pool = near.pool;
	near.pool->flags |= RTE_MEMPOOL_F_SC_GET;
	expect_refusal("share a pool");
	near.pool->flags &= ~RTE_MEMPOOL_F_SC_GET;

	host_open(&near);
	near.attr.queues = &pair[1];
	near.attr.pipelines = 1;
	expect_refusal("another device has rx_queue 0");
}

static void
second_pipeline_answers_on_its_own_queue_from_its_own_pool(UNUSED void **state)
{
	/* Who has 192.0.2.1? */
	static const uint8_t request[60] = "\xff\xff\xff\xff\xff\xff\2\0\0\0\0\x09\x08\x06"
					   "\0\1\x08\0\6\4\0\1"
					   "\2\0\0\0\0\x09\xc0\0\2\x09"
					   "\0\0\0\0\0\0\xc0\0\2\1";

	give_two_queues();
	host_open(&near);
	rte_ring_enqueue(near.rx[0], host_frame(&near, request, sizeof(request)));
	uroce_poll_pipeline(near.device, 0);
	assert_int_equal(rte_ring_count(near.rx[0]), 1);
	uroce_poll_pipeline(near.device, 1);

	struct rte_mbuf *answer = take_frame(near.tx[0]);

	assert_non_null(answer);
	assert_ptr_equal(answer->pool, far.pool);
	assert_memory_equal(rte_pktmbuf_mtod(answer, void *), request + 6, 6);
	assert_int_equal(uroce_send_frames(near.device, 1, &answer, 1), 1);
	assert_ptr_equal(take_frame(near.tx[0]), answer);
	rte_pktmbuf_free(answer);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		HOST_TEST(each_entry_is_checked),
		HOST_TEST(second_pipeline_answers_on_its_own_queue_from_its_own_pool),
	};

	return cmocka_run_group_tests(tests, hosts_start, NULL);
}
