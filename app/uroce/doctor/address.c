/* SPDX-License-Identifier: BSD-3-Clause */
#include "address.h"

#include "../command.h"

#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <string.h>

enum {
	IPV4_OFFSET = 12
};

static const struct uroce_gid any_ipv4 = { { [10] = 0xff, 0xff } };

static bool
is_one_host(const struct uroce_gid *gid)
{
	const uint8_t first = gid->raw[is_ipv4(gid) ? IPV4_OFFSET : 0];

	if (is_ipv4(gid))
		return first && first < 224;
	return first != 0xff && !is_same_gid(gid, &(struct uroce_gid){ 0 });
}

/* Takes brackets, and ignores a prefix length or a zone: the SPEC says which link it is. */
struct uroce_gid
parse_peer(const char *text)
{
	const char *start = text + strspn(text, " \t\r\n[");
	const size_t length = strcspn(start, " \t\r\n]/%");
	const char *rest = start + length + strspn(start + length, " \t\r\n]");
	struct uroce_gid gid = any_ipv4;
	char bare[INET6_ADDRSTRLEN + 1];

	snprintf(bare, sizeof(bare), "%.*s", (int)length, start);
	if (!strchr("/%", *rest) || (inet_pton(AF_INET, bare, gid.raw + IPV4_OFFSET) != 1 &&
				     inet_pton(AF_INET6, bare, gid.raw) != 1))
		errx(STATUS_OUR_FAILURE,
		     "'%.64s' is no IP address; give one such as 192.0.2.2, without a port "
		     "(`getent hosts NAME` looks a name up)",
		     text);
	if (!is_one_host(&gid))
		errx(STATUS_OUR_FAILURE, "%s is not the address of one host; give the peer's own",
		     bare);
	return gid;
}

struct address_text
format_gid(const struct uroce_gid *gid)
{
	struct address_text address;

	inet_ntop(is_ipv4(gid) ? AF_INET : AF_INET6, gid->raw + (is_ipv4(gid) ? IPV4_OFFSET : 0),
		  address.text, sizeof(address.text));
	return address;
}

bool
is_ipv4(const struct uroce_gid *gid)
{
	return !memcmp(gid, &any_ipv4, IPV4_OFFSET);
}

bool
is_same_gid(const struct uroce_gid *a, const struct uroce_gid *b)
{
	return !memcmp(a, b, sizeof(*a));
}

union address
address_of(const struct uroce_gid *gid, uint16_t port, unsigned int interface)
{
	union address address = { .ipv6 = { .sin6_family = AF_INET6,
					    .sin6_port = htons(port),
					    .sin6_scope_id = interface } };

	if (is_ipv4(gid)) {
		address.ipv4 =
			(struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons(port) };
		memcpy(&address.ipv4.sin_addr, gid->raw + IPV4_OFFSET, sizeof(struct in_addr));
	} else {
		memcpy(&address.ipv6.sin6_addr, gid, sizeof(*gid));
	}
	return address;
}

struct uroce_gid
gid_of(const struct sockaddr *address)
{
	const union address *either = (const union address *)address;
	struct uroce_gid gid = { 0 };

	if (address && address->sa_family == AF_INET) {
		gid = any_ipv4;
		memcpy(gid.raw + IPV4_OFFSET, &either->ipv4.sin_addr, sizeof(struct in_addr));
	} else if (address && address->sa_family == AF_INET6) {
		memcpy(&gid, &either->ipv6.sin6_addr, sizeof(gid));
	}
	return gid;
}
