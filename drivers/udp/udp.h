/* SPDX-License-Identifier: BSD-3-Clause */
/* The link driver for kernel UDP sockets. It needs neither privilege nor DPDK's EAL. */
#ifndef UROCE_DRIVERS_UDP_UDP_H
#define UROCE_DRIVERS_UDP_UDP_H

#include "base/spec.h"
#include "link/link.h"

/* Returns NULL with the reason recorded. */
struct link *udp_open(const struct spec *spec);
/* Adds the address that the default device would take now, if there is one. */
void udp_preview_default(struct addresses *addresses);

#endif
