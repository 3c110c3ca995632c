/* SPDX-License-Identifier: BSD-3-Clause */
/* Using IP addresses that are the kernel's too. */
#ifndef UROCE_DRIVERS_ETHDEV_SHARED_ADDRESS_H
#define UROCE_DRIVERS_ETHDEV_SHARED_ADDRESS_H

#include "link/link.h"

struct held_ports {
	uint32_t count;
	int sockets[MAX_ADDRESSES];
};

/*
 * Sets `kernel_answers` if the link's addresses are the interface's. A link without any gets those,
 * and the gateways of the interface's default routes where it has none. Returns 0, or a negative
 * errno with the reason recorded.
 */
int shared_address_find(struct link *link, const char *iface);
/* Adds the addresses that a link without any would get. */
void shared_address_preview(struct addresses *addresses, const char *iface);

/*
 * Holds RoCE's UDP port on each address, or the kernel would answer each packet with an ICMP error.
 * Returns as above; the release is due either way.
 */
int shared_address_hold_ports(struct held_ports *held, const struct addresses *addresses,
			      int iface_index);
void shared_address_release_ports(struct held_ports *held);

#endif
