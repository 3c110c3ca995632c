/* SPDX-License-Identifier: BSD-3-Clause */
/* The link driver for DPDK ports. */
#ifndef UROCE_DRIVERS_ETHDEV_ETHDEV_H
#define UROCE_DRIVERS_ETHDEV_ETHDEV_H

#include "base/spec.h"
#include "link/link.h"

/* Starts the EAL if need be. Returns NULL with the reason recorded. One thread at a time. */
struct link *ethdev_open(const struct spec *spec);

#endif
