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

struct memif {
	struct port port;
	struct relay relay;
	bool is_streaming; /* there has been a long burst since we last sent a short one */
};

static uint16_t
memif_rx_burst(struct link *link, struct rte_mbuf **frames, uint16_t max)
{
	struct memif *self = (struct memif *)link;
	uint16_t count;

	if (unlikely(!gate_enter(&self->relay.gate)))
		return 0;
	if (self->is_streaming)
		view_prefetch_rx(&self->relay.view, self->relay.is_server, max);
	count = rte_eth_rx_burst(self->port.id, 0, frames, max);
	self->is_streaming |= count >= LONG_BURST;
	gate_leave(&self->relay.gate);
	return count;
}

static uint16_t
memif_tx_burst(struct link *link, struct rte_mbuf **frames, uint16_t count)
{
	struct memif *self = (struct memif *)link;

	if (unlikely(!gate_enter(&self->relay.gate)))
		return 0;
	self->is_streaming = count >= LONG_BURST;
	if (self->is_streaming)
		view_prefetch_tx(&self->relay.view, self->relay.is_server, count);
	count = rte_eth_tx_burst(self->port.id, 0, frames, count);
	gate_leave(&self->relay.gate);
	return count;
}

static bool
memif_is_up(struct link *link)
{
	return ((struct memif *)link)->relay.has_peer;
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
	snprintf(args, sizeof(args), "bsize=%d,rsize=%d", LINK_FRAME_ROOM, RING_ORDER);
	error = relay_attach(&self->relay, port, spec, args);
	port_derive_mac(port);
	if (!error)
		error = port_choose_mtu(port, spec, PORT_MAX_MTU, PORT_MAX_MTU);
	if (!error)
		error = port_create_pool(port, link_pool_create, 0);
	if (!error)
		error = port_configure(port, NULL, NULL);
	return error ? error : relay_start(&self->relay);
}

const struct port_kind memif_kind = { sizeof(struct memif), memif_open };
