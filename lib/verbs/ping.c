/* SPDX-License-Identifier: BSD-3-Clause */
/* Pings, for links whose packets the kernel's ping cannot follow. */
#include "net/control.h"
#include "verbs/device.h"

#include <stdlib.h>
#include <uroce/datagram.h>

enum {
	SHORTEST_PING = 48, /* an empty one over IPv6 */
};

struct ping_call {
	struct uroce_ah *ah;
	uint32_t ip_length;
};

static int
send_ping(void *argument)
{
	const struct ping_call *call = argument;
	struct crew *crew = &call->ah->pd->device->crew;
	struct pipeline *first = &crew->pipelines[FIRST_PIPELINE];
	const struct path *path = &call->ah->paths[FIRST_PIPELINE];
	const uint32_t number = 1 + arc4random_uniform(UINT32_MAX);

	if (!path_use(path, &first->net))
		return error_set(EAGAIN, "%s has not answered ARP or ND; try again",
				 gid_format(&path->next_hop->gid).text);
	/* The answer may come in on any of them. */
	for (uint32_t i = 0; i < crew->count; i++)
		crew->pipelines[i].net.awaited_ping = number;
	if (!ping_send(&first->net, path, call->ip_length))
		return error_set(EAGAIN, "the link has no room for a ping; try again");
	egress_burst(first);
	return 0;
}

int
uroce_send_ping(struct uroce_ah *ah, uint32_t ip_length)
{
	struct uroce_device *device = ah->pd->device;

	if (device->link->sockets)
		return error_set(EOPNOTSUPP, "udp leaves ICMP to the kernel; use a socket for it");
	if (ah->paths->is_local)
		return error_set(EINVAL, "%s is a group or this device; ping another host",
				 gid_format(&ah->paths->destination).text);
	if (ip_length < SHORTEST_PING || ip_length > device->link->ip_mtu)
		return error_set(EINVAL, "ip_length is %u; give %d to %u", ip_length, SHORTEST_PING,
				 device->link->ip_mtu);
	return device_call(device, send_ping, &(struct ping_call){ ah, ip_length });
}
