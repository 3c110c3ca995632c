/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Binding, listening and resolving. Programs take 127.0.0.1 for everybody's, but an address belongs
 * to one process here. So it is left to a listener, and others use their device's own.
 */
#include "cm_parts.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

enum {
	LEAST_BACKLOG = 1024,
	MAX_BACKLOG = 1 << 16,
};

union address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

static union address
ipv4_address(in_addr_t host, in_port_t port)
{
	return (union address){
		.ipv4 = { .sin_family = AF_INET, .sin_port = port, .sin_addr.s_addr = htonl(host) }
	};
}

/* "localhost" may mean ::1, of which there are not enough to give each process one. */
static int
read_address(const struct cm_id *id, const struct sockaddr *given, union address *address)
{
	if (!given)
		return cm_fail(EINVAL);
	if (given->sa_family != AF_INET && given->sa_family != AF_INET6)
		return cm_fail(given->sa_family == AF_IB ? EOPNOTSUPP : EINVAL);
	memcpy(address, given,
	       given->sa_family == AF_INET ? sizeof(address->ipv4) : sizeof(address->ipv6));
	if (id->process->is_on_loopback && given->sa_family == AF_INET6 &&
	    IN6_IS_ADDR_LOOPBACK(&address->ipv6.sin6_addr))
		*address = ipv4_address(INADDR_LOOPBACK, address->ipv6.sin6_port);
	return 0;
}

static bool
is_localhost(const struct cm_id *id, const union address *address)
{
	const struct uroce_gid gid = cm_gid_of(&address->any);

	return id->process->is_on_loopback && cm_ipv4_of(&gid) == INADDR_LOOPBACK;
}

static bool
is_bound(const struct cm_id *id)
{
	return id->rdma.route.addr.src_addr.sa_family != AF_UNSPEC;
}

/* Once for each cause, as some programs try one port or peer after another. */
static void
explain(int result)
{
	static bool has_told[3];
	const int causes[] = { -EADDRINUSE, -EADDRNOTAVAIL, -ENETUNREACH };

	for (size_t i = 0; i < sizeof(causes) / sizeof(*causes); i++) {
		if (result == causes[i] && !has_told[i])
			library_complain("%s", uroce.last_error());
		has_told[i] |= result == causes[i];
	}
}

/* Returns uroce's result. */
static int
bind_to(struct cm_id *id, union address address, bool may_listen)
{
	const in_port_t port = address.ipv4.sin_port;
	const bool is_replaced = is_localhost(id, &address) && !(may_listen && port);

	if (is_replaced)
		address = ipv4_address(INADDR_ANY, port);

	const int result = uroce.cm_bind(id->native, &address.any);

	if (result)
		return result;
	id->is_loopback_only = is_replaced;
	cm_show_addresses(id);
	return 0;
}

/* Libraries bind to each of the machine's addresses, without a port, to see which have a device. */
static int
bind_address(struct cm_id *id, const struct sockaddr *given)
{
	union address address;

	if (read_address(id, given, &address))
		return -1;

	const int result = bind_to(id, address, true);

	if (address.ipv4.sin_port)
		explain(result);
	return cm_checked(result);
}

INTERPOSED int
rdma_bind_addr(struct rdma_cm_id *rdma, struct sockaddr *addr)
{
	struct cm_id *id = cm_enter(rdma);

	return id ? cm_unlock(bind_address(id, addr)) : -1;
}

static bool
has_localhost(struct uroce_device *device)
{
	struct uroce_gid gid;

	for (uint32_t i = 0; !uroce.query_gid(device, i, &gid); i++)
		if (cm_ipv4_of(&gid) == INADDR_LOOPBACK)
			return true;
	return false;
}

/* A user who has chosen the address needs no hint. */
static void
hint_at_address(const struct cm_id *id)
{
	static bool has_told;
	const struct uroce_gid local = cm_gid_of(&id->rdma.route.addr.src_addr);
	const char *spec = getenv("UROCE_DEVICE");
	char text[INET_ADDRSTRLEN];
	struct uroce_gid first;

	if (has_told || !id->process->is_on_loopback || !cm_is_wildcard(&local) ||
	    id->attr.flags & UROCE_CM_IPV6_ONLY || (spec && strcasestr(spec, "addr")) ||
	    has_localhost(id->process->device))
		return;
	has_told = true;
	uroce.query_gid(id->process->device, 0, &first);
	inet_ntop(AF_INET, &(struct in_addr){ htonl(cm_ipv4_of(&first)) }, text, sizeof(text));
	library_complain("another process has 127.0.0.1, so clients of port %u must use %s",
			 ntohs(id->rdma.route.addr.src_sin.sin_port), text);
}

/* Linux's backlog ends when a request is taken, and uroce's only when it is answered. */
static int
start_listening(struct cm_id *id, int backlog)
{
	if (backlog < LEAST_BACKLOG)
		backlog = LEAST_BACKLOG;
	if (!is_bound(id) && cm_checked(bind_to(id, ipv4_address(INADDR_ANY, 0), true)))
		return -1;
	if (cm_checked(uroce.cm_listen(id->native, backlog < MAX_BACKLOG ? backlog : MAX_BACKLOG)))
		return -1;
	id->is_listening = true;
	hint_at_address(id);
	return 0;
}

INTERPOSED int
rdma_listen(struct rdma_cm_id *rdma, int backlog)
{
	struct cm_id *id = cm_enter(rdma);

	return id ? cm_unlock(start_listening(id, backlog)) : -1;
}

static int
bind_source(struct cm_id *id, const struct sockaddr *given)
{
	union address source;

	if (!given || given->sa_family == AF_UNSPEC || is_bound(id))
		return 0;
	if (read_address(id, given, &source))
		return -1;

	const int result = bind_to(id, source, false);

	explain(result);
	return cm_checked(result);
}

/* As on Linux, a wildcard peer is this machine, and the lack of a route is an event. */
static int
resolve(struct cm_id *id, const struct sockaddr *source, const struct sockaddr *given,
	int timeout_ms)
{
	union address peer;

	if (read_address(id, given, &peer) || bind_source(id, source))
		return -1;

	const struct uroce_gid gid = cm_gid_of(&peer.any);

	if (cm_is_wildcard(&gid) && id->process->is_on_loopback)
		peer = ipv4_address(INADDR_LOOPBACK, peer.ipv4.sin_port);

	const int result = uroce.cm_resolve(id->native, &peer.any, timeout_ms > 0 ? timeout_ms : 0);

	explain(result);
	if (result == -ENETUNREACH || result == -EADDRNOTAVAIL)
		return cm_raise(id, RDMA_CM_EVENT_ADDR_ERROR, result);
	if (!result)
		cm_show_addresses(id);
	return cm_checked(result);
}

INTERPOSED int
rdma_resolve_addr(struct rdma_cm_id *rdma, struct sockaddr *src_addr, struct sockaddr *dst_addr,
		  int timeout_ms)
{
	struct cm_id *id = cm_enter(rdma);

	return id ? cm_complete(rdma, resolve(id, src_addr, dst_addr, timeout_ms)) : -1;
}
