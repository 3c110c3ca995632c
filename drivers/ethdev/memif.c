/* SPDX-License-Identifier: BSD-3-Clause */
/* The link through memory that two processes share. */
#include "ethdev/memif_relay.h"
#include "link/pool.h"

#include <stdlib.h>

enum {
	/* 256 slots: both rings stay in cache. A full one holds frames back, and so loses none. */
	RING_ORDER = 8,
	/* Bursts from this size on are worth prefetching. A lone exchange would only wait for it.
	 */
	LONG_BURST = 8,
};

/* A pipeline writes to one ring. The peer's go to our pipelines in turn, however many they are. */
struct memif {
	struct port port;
	bool is_streaming;  /* there has been a long burst since we last sent a short one */
	uint16_t rx_ring;   /* the one that was read last */
	struct relay relay; /* the first queue's, for all */
};

static inline struct relay *
relay_of(struct link *link)
{
	return &((struct memif *)((struct port *)link)->first)->relay;
}

/* Reads the first of our rings that has anything, from the one after the last on. */
static inline uint16_t
read_rings(struct memif *self, const struct relay *relay, struct rte_mbuf **frames, uint16_t max)
{
	const uint16_t lowest = self->port.queue, step = self->port.first->tx_queues;
	uint16_t count = 0;

	for (uint16_t tried = lowest; tried < relay->rx_rings && !count; tried += step) {
		self->rx_ring =
			self->rx_ring + step < relay->rx_rings ? self->rx_ring + step : lowest;
		if (self->is_streaming)
			view_prefetch_rx(&relay->view, relay->is_server, self->rx_ring, max);
		count = rte_eth_rx_burst(self->port.id, self->rx_ring, frames, max);
	}
	return count;
}

static uint16_t
memif_rx_burst(struct link *link, struct rte_mbuf **frames, uint16_t max)
{
	struct memif *self = (struct memif *)link;
	struct relay *relay = relay_of(link);
	struct gate *gate = &relay->gates[self->port.queue];
	uint16_t count;

	if (unlikely(!gate_enter(gate)))
		return 0;
	count = read_rings(self, relay, frames, max);
	self->is_streaming |= count >= LONG_BURST;
	gate_leave(gate);
	return count;
}

static uint16_t
memif_tx_burst(struct link *link, struct rte_mbuf **frames, uint16_t count)
{
	struct memif *self = (struct memif *)link;
	struct relay *relay = relay_of(link);
	struct gate *gate = &relay->gates[self->port.queue];

	if (unlikely(!gate_enter(gate)))
		return 0;
	self->is_streaming = count >= LONG_BURST;
	if (self->is_streaming)
		view_prefetch_tx(&relay->view, relay->is_server, self->port.queue, count);
	count = rte_eth_tx_burst(self->port.id, self->port.queue, frames, count);
	gate_leave(gate);
	return count;
}

static bool
memif_is_up(struct link *link)
{
	return relay_of(link)->has_peer;
}

static void
memif_close(struct link *link)
{
	struct memif *self = (struct memif *)link;

	relay_stop(&self->relay);
	port_detach(&self->port);
	free(self);
}

static const struct link_ops memif_ops = {
	.rx_burst = memif_rx_burst,
	.tx_burst = memif_tx_burst,
	.now_ns = port_now_ns,
	.is_up = memif_is_up,
	.close = memif_close,
};

static int
memif_open(struct port *port, const struct spec *spec)
{
	struct memif *self = (struct memif *)port;
	char args[32];
	int error;

	port->link.ops = &memif_ops;
	port->link.max_tx_segments = UINT16_MAX;
	port->rx_queues = SPEC_MAX_PIPELINES;
	snprintf(args, sizeof(args), "bsize=%d,rsize=%d", LINK_FRAME_ROOM, RING_ORDER);
	error = relay_attach(&self->relay, port, spec, args);
	port_derive_mac(port);
	if (!error)
		error = port_choose_mtu(port, spec, PORT_MAX_MTU, PORT_MAX_MTU);
	if (!error)
		error = port_create_pools(port, link_pool_create, 0);
	if (!error)
		error = port_configure(port, NULL, NULL);
	for (struct port *each = port; each; each = port_next(each))
		((struct memif *)each)->rx_ring = each->queue;
	return error ? error : relay_start(&self->relay);
}

const struct port_kind memif_kind = { sizeof(struct memif), memif_open };
