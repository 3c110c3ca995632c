/* SPDX-License-Identifier: BSD-3-Clause */
#include "ethdev/shared_address.h"

#include "base/error.h"
#include "base/spec.h"
#include "wire/headers.h"

#include <ifaddrs.h>
#include <linux/filter.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static rte_be32_t
ipv4_of(const struct sockaddr *address)
{
	return ((const struct sockaddr_in *)address)->sin_addr.s_addr;
}

/* The file's routes come in order of preference, with addresses in hexadecimal as they are stored.
 */
static void
find_default_route(struct link *link, const char *iface)
{
	FILE *routes = fopen("/proc/thread-self/net/route", "re");
	char line[256], name[17], via[9], mask[9];

	if (!routes)
		return;
	while (gid_is_unset(&link->addresses.gateway_ipv4) && fgets(line, sizeof(line), routes)) {
		if (sscanf(line, "%16s %*s %8s %*s %*s %*s %*s %8s", name, via, mask) == 3 &&
		    !strcmp(name, iface) && !strcmp(mask, "00000000") && strcmp(via, "00000000"))
			link->addresses.gateway_ipv4 = gid_from_ipv4((rte_be32_t)strtoul(via, NULL, 16));
	}
	fclose(routes);
}

/* Finds `wanted` among the interface's addresses or, if that is unset, the first. */
static bool
find_address(const char *iface, const struct uroce_gid *wanted, struct address *found)
{
	struct ifaddrs *list, *at;

	if (getifaddrs(&list))
		return false;
	for (at = list; at; at = at->ifa_next) {
		/* A label such as eth0:1 names an address of eth0. */
		if (!at->ifa_addr || at->ifa_addr->sa_family != AF_INET ||
		    strcspn(at->ifa_name, ":") != strlen(iface) ||
		    strncmp(at->ifa_name, iface, strlen(iface)))
			continue;
		found->gid = gid_from_ipv4(ipv4_of(at->ifa_addr));
		found->prefix_bits = (uint8_t)(8 * GID_IPV4_OFFSET +
					       __builtin_popcount(ipv4_of(at->ifa_netmask)));
		if (gid_is_unset(wanted) || gid_equal(wanted, &found->gid))
			break;
	}
	freeifaddrs(list);
	return at;
}

int
shared_address_find(struct link *link, const char *iface)
{
	struct address found;

	link->kernel_answers = !link->vlan_id && find_address(iface, &link->addresses.list[0].gid, &found);
	if (!gid_is_unset(&link->addresses.list[0].gid))
		return 0;
	if (!link->kernel_answers)
		return error_set(
			EADDRNOTAVAIL,
			"%s has no IPv4 address to share; give it one with `ip address add`, "
			"or give uroce its own with addr=",
			iface);
	link->addresses.list[0] = found;
	if (!gid_is_unset(&link->addresses.gateway_ipv4))
		return spec_check_gateway(&link->addresses.list[0], &link->addresses.gateway_ipv4);
	find_default_route(link, iface);
	return 0;
}

int
shared_address_hold_port(const struct link *link)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	const struct sock_fprog drop_all = { .len = 1, .filter = &drop };
	const struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_port = htons(ROCE_UDP_PORT),
		.sin_addr.s_addr = gid_to_ipv4(&link->addresses.list[0].gid),
	};
	const int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	int error;

	if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &drop_all, sizeof(drop_all)) &&
	    !bind(fd, (const struct sockaddr *)&address, sizeof(address)))
		return fd;
	error = errno;
	if (fd >= 0)
		close(fd);
	return error_set(error,
			 "cannot hold UDP port %d of %s (%s); stop the uroce or Soft-RoCE that has "
			 "it, or take another address with addr=",
			 ROCE_UDP_PORT, gid_format(&link->addresses.list[0].gid).text, strerror(error));
}
