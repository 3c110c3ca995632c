/* SPDX-License-Identifier: BSD-3-Clause */
/* DPDK's environment layer, started once per process. */
#ifndef UROCE_BASE_EAL_H
#define UROCE_BASE_EAL_H

#include <stdbool.h>

/*
 * Starts the EAL unless it runs already, probing no device and leaving the caller's CPU affinity
 * alone. Any thread. Returns 0, or a negative errno with the reason recorded.
 */
int eal_start(void);

#endif
