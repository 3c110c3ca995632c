/* SPDX-License-Identifier: BSD-3-Clause */
/* The addresses of the kernel's interfaces, out of a list from getifaddrs(). */
#ifndef UROCE_BASE_INTERFACE_H
#define UROCE_BASE_INTERFACE_H

#include "base/address.h"

#include <ifaddrs.h>

/* For AF_INET or AF_INET6. */
struct uroce_gid gid_from_sockaddr(const struct sockaddr *address);

/* Adds as many as fit: IPv4, then IPv6, link-local last. */
void interface_add_addresses(struct addresses *ours, const struct ifaddrs *list, const char *iface);
bool interface_has_address(const struct uroce_gid *gid, const struct ifaddrs *list,
			   const char *iface);

#endif
