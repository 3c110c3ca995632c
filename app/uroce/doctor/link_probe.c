/* SPDX-License-Identifier: BSD-3-Clause */
/* Probes that leave through the device. */
#include "address.h"
#include "probe.h"

#include <time.h>
#include <unistd.h>

enum {
	NAP_US = 100
};

uint64_t
now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

bool
poll_until(struct uroce_device *device, bool (*is_done)(void *), void *argument, int limit_ms)
{
	const uint64_t end_us = now_us() + (uint64_t)limit_ms * 1000;
	struct uroce_device_attr attr = { .size = sizeof(attr) };

	uroce_query_device(device, &attr);
	for (;; usleep(NAP_US)) {
		const bool is_last = now_us() > end_us;

		for (uint32_t i = 0; i < attr.pipelines; i++)
			uroce_poll_pipeline(device, i);
		if (is_done(argument))
			return true;
		if (is_last)
			return false;
	}
}

struct ping {
	const struct route *route;
	uint32_t size;
	bool has_left;
	uint64_t answers; /* to earlier pings */
};

static bool
is_answered(void *argument)
{
	struct ping *ping = argument;
	uint64_t answers = 0;

	uroce_read_counter(ping->route->device, "ping_answers", &answers);
	if (ping->has_left)
		return answers > ping->answers;
	ping->answers = answers;
	ping->has_left = !uroce_send_ping(ping->route->ah, ping->size);
	return false;
}

enum outcome
link_ping(const struct route *route, uint32_t size, int limit_ms)
{
	struct ping ping = { .route = route, .size = size };

	if (poll_until(route->device, is_answered, &ping, limit_ms))
		return ANSWERED;
	return ping.has_left ? SILENT : UNREACHABLE;
}

static bool
has_verdict(void *channel)
{
	struct uroce_cm_event event = { .size = sizeof(event) };

	return !uroce_get_cm_event(channel, 0, &event) &&
	       (event.event == UROCE_CM_EVENT_REJECTED ||
		event.event == UROCE_CM_EVENT_ESTABLISHED);
}

/* It asks which UD QP serves port 0, on which nobody can listen. */
bool
manager_answers(const struct route *route, int limit_ms)
{
	const union address peer = address_of(&route->peer, 0, 0);
	const struct uroce_cm_id_attr attr = { .size = sizeof(attr),
					       .qp_type = UROCE_QPT_UD,
					       .channel = uroce_create_cm_channel() };
	struct uroce_cm_id *id = attr.channel ? uroce_create_cm_id(route->device, &attr) : NULL;
	const bool answers = id && !uroce_cm_resolve(id, &peer.any, 0) &&
			     !uroce_cm_connect(id, NULL) &&
			     poll_until(route->device, has_verdict, attr.channel, limit_ms);

	if (id)
		uroce_destroy_cm_id(id);
	if (attr.channel)
		uroce_destroy_cm_channel(attr.channel);
	return answers;
}
