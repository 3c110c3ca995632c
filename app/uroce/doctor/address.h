/* SPDX-License-Identifier: BSD-3-Clause */
/* GIDs as people type them, and as sockets take them. */
#ifndef UROCE_APP_DOCTOR_ADDRESS_H
#define UROCE_APP_DOCTOR_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <uroce/device.h>

union address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

struct address_text {
	char text[INET6_ADDRSTRLEN];
};

/* Ends the program unless the text is one host's address. */
struct uroce_gid parse_peer(const char *text);
struct address_text format_gid(const struct uroce_gid *gid);

bool is_ipv4(const struct uroce_gid *gid);
bool is_same_gid(const struct uroce_gid *a, const struct uroce_gid *b);
union address address_of(const struct uroce_gid *gid, uint16_t port, unsigned int interface);
/* All zeros unless the address is IPv4 or IPv6. */
struct uroce_gid gid_of(const struct sockaddr *address);

#endif
