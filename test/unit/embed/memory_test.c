/* SPDX-License-Identifier: BSD-3-Clause */
/* Which of the application's memory a borrowed port sends in place. */
#define ALLOW_EXPERIMENTAL_API /* for a pool of pinned buffers */

#include "host.h"

#include <rte_malloc.h>

enum {
	PAGE = 4096,
	LENGTH = 2 * PAGE,
	PACKETS = LENGTH / 1024,
};

static _Alignas(PAGE) uint8_t plain[LENGTH];
static uint8_t destination[LENGTH];
static struct uroce_mr *source_mr, *destination_mr;

static void
post_write(uint8_t *source)
{
	for (size_t i = 0; i < LENGTH; i++)
		source[i] = (uint8_t)(i % 251);
	memset(destination, 0, LENGTH);
	hosts_connect(0);
	hosts_settle();
	source_mr = uroce_reg_mr(near.pd, source, LENGTH, 0);
	destination_mr = uroce_reg_mr(far.pd, destination, LENGTH,
				      UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_REMOTE_WRITE);

	struct uroce_send_wr wr = {
		.opcode = UROCE_WR_RDMA_WRITE,
		.send_flags = UROCE_SEND_SIGNALED,
		.sg_list =
			&(struct uroce_sge){ (uintptr_t)source, LENGTH, uroce_mr_lkey(source_mr) },
		.num_sge = 1,
		.wr.rdma = { (uintptr_t)destination, uroce_mr_rkey(destination_mr) },
	};

	assert_int_equal(uroce_post_send(near.qp, &wr, NULL), 0);
	hosts_settle();
}

static void
expect_sent_by(uint8_t *source, const char *counter)
{
	struct uroce_wc wc;

	post_write(source);
	assert_int_equal(uroce_poll_cq(near.cq, 1, &wc), 1);
	assert_int_equal(wc.status, UROCE_WC_SUCCESS);
	assert_memory_equal(destination, source, LENGTH);
	assert_true(host_counter(&near, counter) >= PACKETS);
	assert_int_equal(uroce_try_dereg_mr(source_mr) | uroce_try_dereg_mr(destination_mr), 0);
	hosts_reset(NULL);
}

static void
expect_nic_sends_by(void *source, const char *counter)
{
	host_pose_as_nic(&near);
	expect_sent_by(source, counter);
}

static void
nic_reads_the_heap_memzones_and_mempools_in_place(UNUSED void **state)
{
	struct rte_mempool *buffers =
		rte_mempool_create("buffers", 1, LENGTH, 0, 0, NULL, NULL, NULL, NULL,
				   SOCKET_ID_ANY, RTE_MEMPOOL_F_NO_IOVA_CONTIG);
	void *buffer = NULL;

	expect_nic_sends_by(rte_malloc(NULL, LENGTH, 0), "tx_zero_copy");
	expect_nic_sends_by(rte_memzone_reserve("zone", LENGTH, SOCKET_ID_ANY, 0)->addr,
			    "tx_zero_copy");
	assert_int_equal(rte_mempool_get(buffers, &buffer), 0);
	expect_nic_sends_by(buffer, "tx_zero_copy");
}

static void
expect_external_sent_by(rte_iova_t *iovas, const char *counter)
{
	assert_int_equal(rte_extmem_register(plain, LENGTH, iovas, LENGTH / PAGE, PAGE), 0);
	expect_nic_sends_by(plain, counter);
	assert_int_equal(rte_extmem_unregister(plain, LENGTH), 0);
}

static void
nic_reads_other_memory_only_at_known_and_adjacent_iovas(UNUSED void **state)
{
	expect_nic_sends_by(plain, "tx_copied");
	expect_external_sent_by((rte_iova_t[]){ 0x70000, 0x71000 }, "tx_zero_copy");
	expect_external_sent_by((rte_iova_t[]){ 0x70000, 0x90000 }, "tx_copied");
	expect_external_sent_by(NULL, "tx_copied");
}

static void
port_that_may_keep_mbufs_gets_copies(UNUSED void **state)
{
	uint8_t *source = rte_malloc(NULL, LENGTH, 0);

	expect_sent_by(source, "tx_copied");
	near.lacks_cleanup = true;
	expect_nic_sends_by(source, "tx_copied");
	host_pose_as_nic(&near);
	near.tx_info.conf.tx_rs_thresh = 32;
	expect_sent_by(source, "tx_copied");
	host_pose_as_nic(&near);
	near.tx_info.conf.offloads = 0;
	expect_sent_by(source, "tx_copied");
}

static void
pool_of_pinned_buffers_gets_copies(UNUSED void **state)
{
	const size_t size = (size_t)64 * RTE_MBUF_DEFAULT_BUF_SIZE;
	void *room = rte_malloc(NULL, size, 0);
	const struct rte_pktmbuf_extmem buffers = { room, rte_malloc_virt2iova(room), size,
						    RTE_MBUF_DEFAULT_BUF_SIZE };

	near.queues.pool = rte_pktmbuf_pool_create_extbuf(
		"pinned", 63, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY, &buffers, 1);
	expect_nic_sends_by(rte_malloc(NULL, LENGTH, 0), "tx_copied");
}

static void
count_attached(UNUSED struct rte_mempool *pool, void *count, void *mbuf, UNUSED unsigned int index)
{
	*(unsigned int *)count += !!RTE_MBUF_HAS_EXTBUF((struct rte_mbuf *)mbuf);
}

static unsigned int
attached_mbufs(void)
{
	unsigned int count = 0;

	rte_mempool_obj_iter(near.pool, count_attached, &count);
	return count;
}

static void
region_outlasts_every_mbuf_that_refers_to_it(UNUSED void **state)
{
	host_pose_as_nic(&near);
	near.is_stalled = true;
	post_write(rte_malloc(NULL, LENGTH, 0));
	assert_true(attached_mbufs() >= PACKETS);
	assert_int_equal(uroce_try_dereg_mr(source_mr), -EAGAIN);
	assert_int_equal(uroce_close_device(near.device), -EBUSY);

	near.is_stalled = false;
	hosts_settle();
	assert_int_equal(uroce_try_dereg_mr(source_mr) | uroce_try_dereg_mr(destination_mr), 0);
	assert_int_equal(attached_mbufs(), 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		HOST_TEST(nic_reads_the_heap_memzones_and_mempools_in_place),
		HOST_TEST(nic_reads_other_memory_only_at_known_and_adjacent_iovas),
		HOST_TEST(port_that_may_keep_mbufs_gets_copies),
		HOST_TEST(pool_of_pinned_buffers_gets_copies),
		HOST_TEST(region_outlasts_every_mbuf_that_refers_to_it),
	};

	return cmocka_run_group_tests(tests, hosts_start, NULL);
}
