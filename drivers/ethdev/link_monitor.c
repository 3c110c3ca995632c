/* SPDX-License-Identifier: BSD-3-Clause */
#include "ethdev/link_monitor.h"

#include "base/error.h"

#include <rte_alarm.h>

enum {
	PERIOD_US = 50000,
};

/* Virtual ports, emulated NICs and many VFs claim a speed that they exceed. */
uint64_t
link_believed_speed(const char *driver, const struct rte_eth_link *state)
{
	static const char *const drivers[] = { "mlx5_pci", "net_bnxt",	 "net_cxgbe", "net_i40e",
					       "net_ice",  "net_igc",	 "net_ixgbe", "net_mlx4",
					       "net_qede", "net_sfc_efx" };

	if (!state->link_status || state->link_speed == RTE_ETH_SPEED_NUM_UNKNOWN)
		return 0;
	for (size_t i = 0; i < RTE_DIM(drivers); i++)
		if (!strcmp(driver, drivers[i]))
			return state->link_speed * UINT64_C(1000000);
	return 0;
}

static void
refresh(struct link_monitor *monitor)
{
	struct rte_eth_link state;

	rte_spinlock_lock(&monitor->asking);
	if (rte_eth_link_get_nowait(monitor->port_id, &state))
		state = (struct rte_eth_link){ 0 };
	rte_spinlock_unlock(&monitor->asking);
	monitor->bits_per_s = link_believed_speed(monitor->driver, &state);
	monitor->is_up = state.link_status;
}

static void
on_alarm(void *monitor)
{
	refresh(monitor);
	rte_eal_alarm_set(PERIOD_US, on_alarm, monitor);
}

int
link_monitor_start(struct link_monitor *monitor, uint16_t port_id)
{
	struct rte_eth_dev_info info;

	if (rte_eth_dev_info_get(port_id, &info))
		return error_set(EIO, "the driver of port %u does not describe it", port_id);
	monitor->port_id = port_id;
	monitor->driver = info.driver_name;
	refresh(monitor);
	if (rte_eal_alarm_set(PERIOD_US, on_alarm, monitor))
		return error_set(ENOMEM, "no memory for an alarm of DPDK's");
	return 0;
}

/* DPDK waits for a callback that is running, and cancels the alarm which that one sets. */
void
link_monitor_stop(struct link_monitor *monitor)
{
	if (monitor->driver)
		rte_eal_alarm_cancel(on_alarm, monitor);
}
