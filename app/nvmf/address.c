/* SPDX-License-Identifier: BSD-3-Clause */
#include "address.h"

#include <arpa/inet.h>
#include <string.h>

static struct address
describe(int family, const void *bytes)
{
	struct address address = { .is_ipv6 = family == AF_INET6 };

	address.is_loopback = address.is_ipv6
				      ? !memcmp(bytes, &in6addr_loopback, sizeof(in6addr_loopback))
				      : *(const uint8_t *)bytes == IN_LOOPBACKNET;
	inet_ntop(family, bytes, address.text, sizeof(address.text));
	return address;
}

static struct address
describe_ipv6(const void *bytes)
{
	struct in6_addr ip;

	memcpy(&ip, bytes, sizeof(ip));
	return IN6_IS_ADDR_V4MAPPED(&ip) ? describe(AF_INET, &ip.s6_addr32[3])
					 : describe(AF_INET6, &ip);
}

struct address
address_of_gid(const struct uroce_gid *gid)
{
	return describe_ipv6(gid->raw);
}

struct address
address_of_socket(const struct sockaddr_storage *socket)
{
	return socket->ss_family == AF_INET
		       ? describe(AF_INET, &((const struct sockaddr_in *)socket)->sin_addr)
		       : describe_ipv6(&((const struct sockaddr_in6 *)socket)->sin6_addr);
}
