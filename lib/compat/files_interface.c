/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel's interface behind a GID: from the open device, or else from its SPEC. */
#include "files.h"
#include "library.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

union address {
	struct uroce_gid gid;
	struct in6_addr ip;
};

/* The first value of a key, without a prefix length. liburoce, which judges SPECs, is not loaded.
 */
static bool
spec_value(const char *key, char *value, size_t size)
{
	for (const char *at = getenv("UROCE_DEVICE"); at && (at = strchr(at, ','));) {
		at += strspn(at, "," SPACES);
		if (strncasecmp(at, key, strlen(key)) != 0)
			continue;
		at += strlen(key);
		at += strspn(at, SPACES);
		if (*at != '=') /* a vdev's key that only begins so */
			continue;
		at += 1 + strspn(at + 1, SPACES);
		snprintf(value, size, "%.*s", (int)strcspn(at, ",/" SPACES), at);
		return true;
	}
	return false;
}

static struct in6_addr
mapped(struct in_addr ip)
{
	return (struct in6_addr){ .s6_addr32 = { 0, 0, htonl(UINT16_MAX), ip.s_addr } };
}

static bool
find_address(uint32_t index, union address *address)
{
	struct uroce_device *device = library_peek();
	const bool is_found = device && !uroce.query_gid(device, index, &address->gid);
	char text[INET6_ADDRSTRLEN] = "127.0.0.1";
	struct in_addr ipv4;

	library_end_peek();
	if (device)
		return is_found;
	spec_value("addr", text, sizeof(text));
	if (inet_pton(AF_INET, text, &ipv4) > 0)
		address->ip = mapped(ipv4);
	else if (inet_pton(AF_INET6, text, &address->ip) <= 0)
		return false;
	return !index;
}

static bool
is_loopback(const struct in6_addr *ip)
{
	return IN6_IS_ADDR_V4MAPPED(ip) &&
	       ntohl(ip->s6_addr32[3]) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* The kernel lists only the first address of its loopback network. */
static bool
has_address(const struct ifaddrs *entry, const struct in6_addr *ip)
{
	const sa_family_t family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;

	if (family != AF_INET && family != AF_INET6)
		return false;

	const struct in6_addr listed =
		family == AF_INET ? mapped(((struct sockaddr_in *)entry->ifa_addr)->sin_addr)
				  : ((struct sockaddr_in6 *)entry->ifa_addr)->sin6_addr;

	return IN6_ARE_ADDR_EQUAL(&listed, ip) || (is_loopback(&listed) && is_loopback(ip));
}

bool
device_has_gid(uint32_t index)
{
	return find_address(index, &(union address){ 0 });
}

bool
device_interface(uint32_t gid_index, char name[IF_NAMESIZE])
{
	union address address;
	struct ifaddrs *entries;
	bool is_found = false;

	if (!find_address(gid_index, &address))
		return false;
	if (spec_value("iface", name, IF_NAMESIZE))
		return true;
	if (getifaddrs(&entries))
		return false;
	for (const struct ifaddrs *entry = entries; entry && !is_found; entry = entry->ifa_next) {
		is_found = has_address(entry, &address.ip);
		snprintf(name, IF_NAMESIZE, "%s", entry->ifa_name);
	}
	freeifaddrs(entries);
	return is_found;
}
