/* SPDX-License-Identifier: BSD-3-Clause */
/* What uroce_open_port() takes and refuses, and what closing leaves. */
#include "host.h"

#include <rte_eth_ring.h>
#include <unistd.h>

static void
expect_refusal(int errnum, const char *words)
{
	assert_null(uroce_open_port(&near.attr));
	assert_int_equal(errno, errnum);
	if (!strstr(uroce_last_error(), words))
		fail_msg("'%s' is not in: %s", words, uroce_last_error());
}

static void
expect_mtu(uint32_t ip_mtu)
{
	struct uroce_port_attr port = { .size = sizeof(port) };

	host_open(&near);
	assert_int_equal(uroce_query_port(near.device, &port), 0);
	assert_int_equal(port.ip_mtu, ip_mtu);
	host_close(&near);
}

static struct rte_mempool *
pool_with_room(uint16_t room)
{
	return rte_pktmbuf_pool_create("odd", 63, 0, 0, room, SOCKET_ID_ANY);
}

static void
bad_attributes_are_refused(void **state)
{
	near.attr.size = 0;
	expect_refusal(EINVAL, "size");
	hosts_reset(state);
	near.attr.flags = 2;
	expect_refusal(EINVAL, "flags");
	hosts_reset(state);
	near.attr.pipelines = 17;
	expect_refusal(EINVAL, "at most 16");
	hosts_reset(state);
	near.attr.queues = NULL;
	expect_refusal(EINVAL, "queues");
	hosts_reset(state);
	near.queues.reserved = 1;
	expect_refusal(EINVAL, "reserved");
	hosts_reset(state);
	near.queues.pool = NULL;
	expect_refusal(EINVAL, "pool");
	near.attr.port_id = UINT16_MAX;
	expect_refusal(ENODEV, "no port 65535");
}

static void
spec_takes_only_the_keys_of_a_network(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ NULL, "needs addr=" },
		{ "mtu=1500", "needs addr=" },
		{ "memif,addr=192.0.2.1/24", "'memif' is not KEY=VALUE" },
		{ "addr=192.0.2.1/24,mode=dedicated", "no key 'mode'" },
		{ "addr=192.0.2.1/24,cores=1", "no key 'cores'" },
		{ "addr=192.0.2.1/24,iface=eth0", "no key 'iface'" },
		{ "addr=192.0.2.1/24,gateway=198.51.100.1", "no neighbour" },
	};

	for (size_t i = 0; i < RTE_DIM(cases); i++) {
		near.attr.spec = cases[i][0];
		expect_refusal(EINVAL, cases[i][1]);
	}
	near.attr.spec = " MTU = 1k, Addr=192.0.2.1/24, vlan=7, gateway=192.0.2.9\r\n";
	expect_mtu(1024);
}

static void
port_must_be_started_and_have_the_queues(UNUSED void **state)
{
	assert_int_equal(rte_eth_dev_stop(near.port_id), 0);
	expect_refusal(EINVAL, "not started");
	assert_int_equal(rte_eth_dev_start(near.port_id), 0);
	near.queues.tx_queue = HOST_QUEUES;
	expect_refusal(EINVAL, "tx_queue is 2");
	near.queues.rx_queue = HOST_QUEUES;
	expect_refusal(EINVAL, "rx_queue is 2");
}

static void
queue_serves_one_device_at_a_time(UNUSED void **state)
{
	struct uroce_device *first = uroce_open_port(&near.attr);

	expect_refusal(EBUSY, "rx_queue 1");
	near.queues.rx_queue = 0;
	expect_refusal(EBUSY, "tx_queue 1");
	near.queues.tx_queue = 0;
	expect_mtu(1500);
	assert_int_equal(uroce_close_device(first), 0);
	near.queues.rx_queue = near.queues.tx_queue = HOST_QUEUE;
	expect_mtu(1500);
}

static void
port_of_a_spec_is_neither_borrowed_nor_shared(UNUSED void **state)
{
	struct uroce_device *device =
		uroce_open_device("vdev,name=net_null0,addr=192.0.2.9/24,mode=embedded", NULL);

	assert_int_equal(rte_eth_dev_get_port_by_name("net_null0", &near.attr.port_id), 0);
	near.queues.rx_queue = near.queues.tx_queue = 0;
	expect_refusal(EBUSY, "SPEC");
	assert_int_equal(uroce_send_frames(device, 0, NULL, 0), -EINVAL);
	assert_int_equal(uroce_close_device(device), 0);
}

static void
port_without_a_mac_is_refused(UNUSED void **state)
{
	const uint16_t id = rte_eth_from_rings("bare", near.rx, 1, near.tx, 1, 0);

	host_take_port(&near, id);
	expect_refusal(EINVAL, "no MAC");
}

static void
mtu_is_what_the_port_and_both_pools_carry(void **state)
{
	struct rte_mempool *small = pool_with_room(RTE_PKTMBUF_HEADROOM + 18 + 1200);

	near.attr.spec = "addr=192.0.2.1/24,mtu=1501";
	expect_refusal(EINVAL, "the port's MTU");
	near.queues.pool = small;
	expect_refusal(EINVAL, "use mtu=1200");
	near.attr.spec = "addr=192.0.2.1/24";
	expect_mtu(1200);

	hosts_reset(state);
	host_pose_as_nic(&near);
	near.rx_info.mp = small;
	expect_refusal(EINVAL, "receive queue's pool allows an IP MTU of 1200");
	rte_mempool_free(small);

	hosts_reset(state);
	near.queues.pool = pool_with_room(RTE_PKTMBUF_HEADROOM / 2);
	expect_refusal(EINVAL, "headroom allows an IP MTU of 0");
	rte_mempool_free(near.queues.pool);
}

static void
memif_carries_what_its_slots_hold(UNUSED void **state)
{
	char args[64];
	uint16_t id;

	snprintf(args, sizeof(args), "role=server,bsize=1818,socket=uroce-test-%d", getpid());
	assert_int_equal(rte_eal_hotplug_add("vdev", "net_memif0", args), 0);
	assert_int_equal(rte_eth_dev_get_port_by_name("net_memif0", &id), 0);
	host_take_port(&near, id);
	near.attr.spec = "addr=192.0.2.1/24,mtu=1801";
	expect_refusal(EINVAL, "bsize=");
	near.attr.spec = "addr=192.0.2.1/24,mtu=1800";
	expect_mtu(1800);
}

static void
offloads_that_cannot_work_are_refused(UNUSED void **state)
{
	host_pose_as_nic(&near);
	near.tx_info.conf.offloads |= RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	expect_refusal(EINVAL, "MBUF_FAST_FREE");
	near.tx_info.conf.offloads = RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	expect_mtu(1500);
	near.rx_info.conf.offloads = RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	expect_refusal(EINVAL, "VLAN_STRIP");
}

static void
close_leaves_the_port_running_and_the_pool_full(UNUSED void **state)
{
	struct rte_eth_dev_owner owner;

	host_pose_as_nic(&near);
	near.attr.on_frames = NULL;
	hosts_connect(0);
	hosts_settle();
	assert_int_equal(rte_eth_dev_owner_get(near.port_id, &owner), 0);
	assert_int_equal(owner.id, RTE_ETH_DEV_NO_OWNER);
	assert_true(rte_mempool_in_use_count(near.pool));
	host_close(&near);
	assert_int_equal(rte_mempool_in_use_count(near.pool), 0);

	struct rte_mbuf *frame = host_frame(&near, "after", 5);

	assert_int_equal(rte_eth_tx_burst(near.port_id, HOST_QUEUE, &frame, 1), 1);
	assert_int_equal(rte_ring_count(near.tx[HOST_QUEUE]), 1);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		HOST_TEST(bad_attributes_are_refused),
		HOST_TEST(spec_takes_only_the_keys_of_a_network),
		HOST_TEST(port_must_be_started_and_have_the_queues),
		HOST_TEST(queue_serves_one_device_at_a_time),
		HOST_TEST(port_of_a_spec_is_neither_borrowed_nor_shared),
		HOST_TEST(port_without_a_mac_is_refused),
		HOST_TEST(mtu_is_what_the_port_and_both_pools_carry),
		HOST_TEST(memif_carries_what_its_slots_hold),
		HOST_TEST(offloads_that_cannot_work_are_refused),
		HOST_TEST(close_leaves_the_port_running_and_the_pool_full),
	};

	return cmocka_run_group_tests(tests, hosts_start, NULL);
}
