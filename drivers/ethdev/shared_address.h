/* SPDX-License-Identifier: BSD-3-Clause */
/* Using an IP address that is the kernel's too. */
#ifndef UROCE_DRIVERS_ETHDEV_SHARED_ADDRESS_H
#define UROCE_DRIVERS_ETHDEV_SHARED_ADDRESS_H

#include "link/link.h"

/*
 * Sets `kernel_answers` if the link's address is one of the interface's. A link without an address
 * gets the first of them, and unless it has a gateway, that of the interface's default route.
 * Returns 0, or a negative errno with the reason recorded.
 */
int shared_address_find(struct link *link, const char *iface);

/*
 * Holds RoCE's UDP port, or the kernel would answer each packet with an ICMP error. Returns the
 * socket, or a negative errno with the reason recorded.
 */
int shared_address_hold_port(const struct link *link);

#endif
