/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A port's link state and speed, kept fresh by DPDK's interrupt thread. Some drivers ask the
 * firmware or the kernel for them, which takes too long for a pipeline.
 */
#ifndef UROCE_DRIVERS_ETHDEV_LINK_MONITOR_H
#define UROCE_DRIVERS_ETHDEV_LINK_MONITOR_H

#include <rte_ethdev.h>
#include <rte_spinlock.h>
#include <stdatomic.h>

struct link_monitor {
	uint16_t port_id;
	const char *driver; /* NULL until it is started */
	/* Drivers ask the NIC through shared registers, so threads take turns. */
	rte_spinlock_t asking;

	/* The interrupt thread writes; any thread reads. */
	atomic_bool is_up;
	_Atomic uint64_t bits_per_s; /* as link_believed_speed() */
};

/* Reads the state once before it returns 0, or a negative errno with the reason recorded. */
int link_monitor_start(struct link_monitor *monitor, uint16_t port_id);
/* The port is not asked again once this has returned. A zeroed monitor may be stopped too. */
void link_monitor_stop(struct link_monitor *monitor);

/* 0 unless the port is up, and its driver's speed is known to be a wire's. */
uint64_t link_believed_speed(const char *driver, const struct rte_eth_link *state);

#endif
