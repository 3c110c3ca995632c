/* SPDX-License-Identifier: BSD-3-Clause */
/* The limits and waits that a pipeline's QPs take from its link. */
#include "transport/qp.h"

#include <stdlib.h>

enum {
	/* Soft-RoCE's own window, which its receive path is known to survive. */
	MAX_WINDOW = 128,
	/* Each true loss wastes what is sent during the wait for a late packet. */
	REORDER_FRAMES = 12,
	REORDER_WAITS_PER_PROBE = 32,
	MOST_REORDER_NS = 100000,
};

static uint32_t
reorder_wait_ns(const struct link *link)
{
	const uint64_t bits = (uint64_t)REORDER_FRAMES * link->ip_mtu * CHAR_BIT;
	const uint64_t frames_ns = link->bits_per_s ? bits * 1000000000 / link->bits_per_s : 0;
	const uint64_t wait_ns =
		RTE_MAX(frames_ns, (uint64_t)link->least_probe_ns / REORDER_WAITS_PER_PROBE);

	return RTE_MIN(wait_ns, (uint64_t)MOST_REORDER_NS);
}

int
transport_init(struct transport *transport, const struct link *link)
{
	transport->budget = link_budget(link);
	transport->window = RTE_MIN(transport->budget, (uint32_t)MAX_WINDOW);
	transport->spares_acks = link->sockets;
	transport->least_probe_ns = link->least_probe_ns;
	transport->stop_bytes = UINT64_MAX;
	if (!staging_grow(&transport->staging))
		return -ENOMEM;
	return early_pool_init(&transport->early_pool, reorder_wait_ns(link));
}

void
transport_follow_speed(struct transport *transport, const struct link *link)
{
	transport->early_pool.wait_ns = reorder_wait_ns(link);
}

void
transport_free(struct transport *transport)
{
	early_pool_free(&transport->early_pool);
	free(transport->staging.entries);
}
