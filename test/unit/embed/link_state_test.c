/* SPDX-License-Identifier: BSD-3-Clause */
/* A port's state and speed: who asks for them, and what is made of them. */
#include "host.h"

#include "ethdev/link_monitor.h"

#include <dlfcn.h>
#include <time.h>
#include <unistd.h>

enum {
	SLOW_MBITS = 10,
	LENGTH = 64 * 1024,
	PATIENCE_MS = 20000,
	/* Longer than a pipeline goes without a look at its link. */
	CHECK_US = 60000,
};

static atomic_bool has_carrier;
static _Thread_local unsigned int own_questions;
static atomic_uint all_questions;

int
rte_eth_link_get_nowait(UNUSED uint16_t port_id, struct rte_eth_link *link)
{
	own_questions++;
	all_questions++;
	*link = (struct rte_eth_link){ .link_speed = SLOW_MBITS, .link_status = has_carrier };
	return 0;
}

int
rte_eth_dev_info_get(uint16_t port_id, struct rte_eth_dev_info *dev_info)
{
	const __typeof__(&rte_eth_dev_info_get) real = dlsym(RTLD_NEXT, __func__);
	const int error = real(port_id, dev_info);

	dev_info->driver_name = "net_ice";
	return error;
}

static void
set_carrier(bool is_up)
{
	struct uroce_port_attr port = { .size = sizeof(port) };

	has_carrier = is_up;
	for (int ms = 0; ms < PATIENCE_MS; ms++) {
		assert_int_equal(uroce_query_port(near.device, &port), 0);
		if ((port.state == UROCE_PORT_ACTIVE) == is_up)
			return;
		hosts_settle();
		usleep(1000);
	}
	fail_msg("the port's state does not follow its carrier");
}

static void
pipeline_never_asks_the_driver(UNUSED void **state)
{
	has_carrier = false;
	host_open(&near);
	own_questions = 0;
	set_carrier(true);
	set_carrier(false);
	assert_int_equal(own_questions, 0);

	host_close(&near);
	all_questions = 0;
	usleep(2 * CHECK_US);
	assert_int_equal(all_questions, 0);
}

static uint64_t
now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000) + now.tv_nsec / 1000;
}

static void
slow_link_that_comes_up_late_is_paced(UNUSED void **state)
{
	static uint8_t bytes[2][LENGTH];

	has_carrier = false;
	hosts_connect(0);
	set_carrier(true);
	usleep(CHECK_US);

	struct uroce_mr *ours = uroce_reg_mr(near.pd, bytes[0], LENGTH, 0);
	struct uroce_mr *theirs = uroce_reg_mr(
		far.pd, bytes[1], LENGTH, UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_REMOTE_WRITE);
	const struct uroce_send_wr wr = {
		.sg_list = &(struct uroce_sge){ (uintptr_t)bytes[0], LENGTH, uroce_mr_lkey(ours) },
		.num_sge = 1,
		.opcode = UROCE_WR_RDMA_WRITE,
		.send_flags = UROCE_SEND_SIGNALED,
		.wr.rdma = { (uintptr_t)bytes[1], uroce_mr_rkey(theirs) },
	};
	const uint64_t start_us = now_us();
	struct uroce_wc wc;

	assert_int_equal(uroce_post_send(near.qp, &wr, NULL), 0);
	while (!uroce_poll_cq(near.cq, 1, &wc))
		hosts_settle();

	const uint64_t took_us = now_us() - start_us;

	assert_int_equal(uroce_dereg_mr(ours) | uroce_dereg_mr(theirs), 0);
	assert_int_equal(wc.status, UROCE_WC_SUCCESS);
	/* A busy machine only makes it later. The sender may be a little ahead of the wire. */
	assert_in_range(took_us, LENGTH * 8 / SLOW_MBITS * 3 / 4, UINT64_MAX);
}

static void
only_a_wire_that_is_up_has_a_speed(UNUSED void **state)
{
	static const struct {
		const char *driver;
		struct rte_eth_link state;
		uint64_t bits_per_s;
	} rows[] = {
		{ "net_ice", { .link_speed = 100000, .link_status = 1 }, UINT64_C(100000000000) },
		{ "net_ice", { .link_speed = 100000 }, 0 },
		{ "net_ice", { .link_speed = RTE_ETH_SPEED_NUM_UNKNOWN, .link_status = 1 }, 0 },
		{ "net_vmxnet3", { .link_speed = 10000, .link_status = 1 }, 0 },
		{ "net_memif", { .link_speed = 10000, .link_status = 1 }, 0 },
	};

	for (size_t i = 0; i < RTE_DIM(rows); i++)
		assert_int_equal(link_believed_speed(rows[i].driver, &rows[i].state),
				 rows[i].bits_per_s);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		HOST_TEST(pipeline_never_asks_the_driver),
		HOST_TEST(slow_link_that_comes_up_late_is_paced),
		cmocka_unit_test(only_a_wire_that_is_up_has_a_speed),
	};

	return cmocka_run_group_tests(tests, hosts_start, NULL);
}
