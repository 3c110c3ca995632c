/* SPDX-License-Identifier: BSD-3-Clause */
#include "gid.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define IPV4_OFFSET 12

static const struct uroce_gid ipv4_prefix = { .raw = { [10] = 0xff, [11] = 0xff } };

bool
gid_is_ipv4(const struct uroce_gid *gid)
{
	return !memcmp(gid->raw, ipv4_prefix.raw, IPV4_OFFSET);
}

bool
gid_is_link_local(const struct uroce_gid *gid)
{
	return gid->raw[0] == 0xfe && (gid->raw[1] & 0xc0) == 0x80;
}

bool
gid_is_loopback(const struct uroce_gid *gid)
{
	return gid_is_ipv4(gid) ? gid->raw[IPV4_OFFSET] == IN_LOOPBACKNET
				: !memcmp(gid->raw, &in6addr_loopback, sizeof(gid->raw));
}

bool
gid_is_multicast(const struct uroce_gid *gid)
{
	return gid_is_ipv4(gid) ? (gid->raw[IPV4_OFFSET] & 0xf0) == 0xe0 : gid->raw[0] == 0xff;
}

const char *
gid_family(const struct uroce_gid *gid)
{
	return gid_is_ipv4(gid) ? "IPv4" : "IPv6";
}

union address {
	struct sockaddr_storage any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

struct sockaddr_storage
gid_to_address(const struct uroce_gid *gid, uint16_t port)
{
	union address address = { 0 };

	if (gid_is_ipv4(gid)) {
		address.ipv4.sin_family = AF_INET;
		address.ipv4.sin_port = htons(port);
		memcpy(&address.ipv4.sin_addr, gid->raw + IPV4_OFFSET, sizeof(struct in_addr));
	} else {
		address.ipv6.sin6_family = AF_INET6;
		address.ipv6.sin6_port = htons(port);
		memcpy(&address.ipv6.sin6_addr, gid->raw, sizeof(gid->raw));
	}
	return address.any;
}

struct uroce_gid
gid_of_address(const struct sockaddr_storage *address)
{
	const union address copy = { .any = *address };
	struct uroce_gid gid = ipv4_prefix;

	if (address->ss_family == AF_INET)
		memcpy(gid.raw + IPV4_OFFSET, &copy.ipv4.sin_addr, sizeof(struct in_addr));
	else
		memcpy(gid.raw, &copy.ipv6.sin6_addr, sizeof(gid.raw));
	return gid;
}

static bool
parse_bytes(const char *text, struct uroce_gid *gid)
{
	for (size_t i = 0; i < sizeof(gid->raw); i++) {
		bool is_hex = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
		char *end;
		unsigned long byte = strtoul(text, &end, is_hex ? 16 : 10);
		/* perftest would read 010 as eight. */
		bool is_ambiguous = !is_hex && text[0] == '0' && end - text > 2;

		if (!isdigit((unsigned char)*text) || byte > UINT8_MAX || is_ambiguous ||
		    *end != (i + 1 < sizeof(gid->raw) ? ':' : '\0'))
			return false;
		gid->raw[i] = (uint8_t)byte;
		text = end + 1;
	}
	return true;
}

bool
gid_parse(const char *text, struct uroce_gid *gid)
{
	*gid = ipv4_prefix;
	return inet_pton(AF_INET, text, gid->raw + IPV4_OFFSET) == 1 ||
	       inet_pton(AF_INET6, text, gid->raw) == 1 || parse_bytes(text, gid);
}
