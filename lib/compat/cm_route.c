/* SPDX-License-Identifier: BSD-3-Clause */
/* The addresses and the path that a program reads in an id. */
#include "cm_parts.h"

#include <string.h>

enum {
	IPV4_OFFSET = 12,
	DEFAULT_PKEY = 0xffff,
	HOP_LIMIT = 64,
	SELECTOR_EXACTLY = 2,
	/* One less than the QP's default `timeout`. */
	PACKET_LIFE_TIME = 15,
};

struct uroce_gid
cm_gid_of(const struct sockaddr *address)
{
	const struct sockaddr_in *ipv4 = (const void *)address;
	const struct sockaddr_in6 *ipv6 = (const void *)address;
	struct uroce_gid gid = { 0 };

	if (address->sa_family == AF_INET6) {
		memcpy(gid.raw, &ipv6->sin6_addr, sizeof(gid.raw));
	} else if (address->sa_family == AF_INET) {
		gid.raw[IPV4_OFFSET - 2] = gid.raw[IPV4_OFFSET - 1] = UINT8_MAX;
		memcpy(gid.raw + IPV4_OFFSET, &ipv4->sin_addr, sizeof(ipv4->sin_addr));
	}
	return gid;
}

in_addr_t
cm_ipv4_of(const struct uroce_gid *gid)
{
	struct in6_addr address;

	memcpy(&address, gid->raw, sizeof(address));
	return IN6_IS_ADDR_V4MAPPED(&address) ? ntohl(address.s6_addr32[3]) : INADDR_NONE;
}

bool
cm_is_loopback(const struct uroce_gid *gid)
{
	return cm_ipv4_of(gid) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool
cm_is_wildcard(const struct uroce_gid *gid)
{
	return cm_ipv4_of(gid) == INADDR_ANY ||
	       memcmp(gid->raw, &in6addr_any, sizeof(gid->raw)) == 0;
}

/* A server may tell its clients what it reads here, so this is an address that reaches it. */
static void
show_first_address(const struct cm_id *id, struct sockaddr_in *local)
{
	struct uroce_gid first;

	uroce.query_gid(id->process->device, 0, &first);
	local->sin_addr.s_addr = htonl(cm_ipv4_of(&first));
}

/* As on Linux, an id has no device while it has only a wildcard. */
void
cm_show_addresses(struct cm_id *id)
{
	struct uroce_cm_id_info info = { .size = sizeof(info) };
	struct rdma_addr *shown = &id->rdma.route.addr;

	uroce.query_cm_id(id->native, NULL, &info);
	shown->src_storage = info.local;
	shown->dst_storage = info.peer;
	if (id->is_loopback_only && !info.peer.ss_family)
		show_first_address(id, &shown->src_sin);

	const struct uroce_gid local = cm_gid_of(&shown->src_addr);
	const struct uroce_gid peer = cm_gid_of(&shown->dst_addr);

	if (cm_is_wildcard(&local))
		return;
	memcpy(shown->addr.ibaddr.sgid.raw, local.raw, sizeof(local.raw));
	memcpy(shown->addr.ibaddr.dgid.raw, peer.raw, sizeof(peer.raw));
	shown->addr.ibaddr.pkey = DEFAULT_PKEY;
	id->rdma.verbs = id->process->verbs;
	id->rdma.port_num = 1;
	if (!id->rdma.pd)
		id->rdma.pd = id->process->pd;
}

void
cm_show_path(struct cm_id *id)
{
	const struct rdma_ib_addr *ends = &id->rdma.route.addr.addr.ibaddr;
	struct uroce_port_attr port = { .size = sizeof(port) };

	uroce.query_port(id->process->device, &port);
	id->path = (struct ibv_sa_path_rec){
		.dgid = ends->dgid,
		.sgid = ends->sgid,
		.hop_limit = HOP_LIMIT,
		.traffic_class = id->attr.traffic_class,
		.reversible = 1,
		.numb_path = 1,
		.pkey = ends->pkey,
		.mtu_selector = SELECTOR_EXACTLY,
		.mtu = port.active_mtu,
		.packet_life_time_selector = SELECTOR_EXACTLY,
		.packet_life_time = PACKET_LIFE_TIME,
	};
	id->rdma.route.path_rec = &id->path;
	id->rdma.route.num_paths = 1;
}

/* RoCE has no subnet manager to ask. */
static int
resolve_route(struct cm_id *id)
{
	if (!id->is_resolved || id->rdma.route.num_paths)
		return cm_fail(EINVAL);
	if (cm_raise(id, RDMA_CM_EVENT_ROUTE_RESOLVED, 0))
		return -1;
	cm_show_path(id);
	return 0;
}

INTERPOSED int
rdma_resolve_route(struct rdma_cm_id *rdma, int timeout_ms __attribute__((unused)))
{
	struct cm_id *id = cm_enter(rdma);

	return id ? cm_complete(rdma, resolve_route(id)) : -1;
}

/* The port is at the same place in both families, and 0 while there is no address. */
INTERPOSED __be16
rdma_get_src_port(struct rdma_cm_id *id)
{
	return id->route.addr.src_sin.sin_port;
}

INTERPOSED __be16
rdma_get_dst_port(struct rdma_cm_id *id)
{
	return id->route.addr.dst_sin.sin_port;
}
