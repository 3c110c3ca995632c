/* SPDX-License-Identifier: BSD-3-Clause */
/* A link on the simulated wire. It aborts when the layers above break the link contract. */
#include "sim/port.h"

#include "base/eal.h"
#include "base/error.h"
#include "link/pool.h"

#include <rte_debug.h>
#include <stdlib.h>

enum {
	NIC_SEGMENTS = 8
};

static struct sim_port *
port_of(struct link *link)
{
	return container_of(link, struct sim_port, link);
}

static struct sim_port *
port_lock(struct link *link)
{
	struct sim_port *port = port_of(link);

	pthread_mutex_lock(&port->wire->lock);
	return port;
}

static void
port_unlock(struct sim_port *port)
{
	pthread_mutex_unlock(&port->wire->lock);
}

/* Only rx_burst drains the ring, so filling it just before gives what a real ring would hold. */
static void
fill_rx_ring(struct sim_port *port)
{
	struct sim_frame *frame = TAILQ_FIRST(&port->inbound);

	while (frame && frame->arrival_ns <= port->wire->now_ns) {
		struct sim_frame *next = TAILQ_NEXT(frame, entry);

		TAILQ_REMOVE(&port->inbound, frame, entry);
		if (port->rx_waiting < port->link.rx_slots) {
			TAILQ_INSERT_TAIL(&port->rx_ring, frame, entry);
			port->rx_waiting++;
		} else {
			port->rx_missed++;
			free(frame);
		}
		frame = next;
	}
}

/* A frame too long for one mbuf becomes a chain, as on a NIC that scatters. */
static struct rte_mbuf *
frame_to_mbuf(struct rte_mempool *pool, const struct sim_frame *frame)
{
	struct rte_mbuf *head = NULL;
	uint32_t done = 0;

	do {
		const uint16_t length = RTE_MIN(frame->length - done, (uint32_t)LINK_FRAME_ROOM);
		struct rte_mbuf *segment = rte_pktmbuf_alloc(pool);

		if (!segment) {
			rte_pktmbuf_free(head);
			return NULL;
		}
		segment->pkt_len = segment->data_len = length;
		memcpy(rte_pktmbuf_mtod(segment, void *), frame->bytes + done, length);
		done += length;
		if (head)
			rte_pktmbuf_chain(head, segment);
		else
			head = segment;
	} while (done < frame->length);
	return head;
}

static uint16_t
port_rx_burst(struct link *link, struct rte_mbuf **frames, uint16_t max)
{
	struct sim_port *port = port_lock(link);
	struct sim_frame *frame;
	uint16_t count = 0;

	fill_rx_ring(port);
	frame = TAILQ_FIRST(&port->rx_ring);
	while (frame && count < max && (frames[count] = frame_to_mbuf(link->pool, frame))) {
		struct sim_frame *next = TAILQ_NEXT(frame, entry);

		TAILQ_REMOVE(&port->rx_ring, frame, entry);
		free(frame);
		frame = next;
		count++;
	}
	port->rx_waiting -= count;
	port_unlock(port);
	return count;
}

static const uint8_t *
segment_bytes(const struct sim_port *port, const struct rte_mbuf *segment)
{
	const rte_iova_t iova = rte_mbuf_data_iova(segment);
	const struct sim_mapping *mapping;

	if (!port->link.ops->map || !RTE_MBUF_HAS_EXTBUF(segment))
		return rte_pktmbuf_mtod(segment, const uint8_t *);
	LIST_FOREACH(mapping, &port->mappings, entry)
		if (iova >= mapping->iova &&
		    iova + segment->data_len <= mapping->iova + mapping->length)
			return mapping->addr + (iova - mapping->iova);
	rte_panic("a frame refers to memory that is not mapped\n");
}

static void
send_frame(struct sim_port *port, const struct rte_mbuf *frame)
{
	const uint32_t framing = RTE_ETHER_HDR_LEN + (port->link.vlan_id ? RTE_VLAN_HLEN : 0);
	uint8_t bytes[SIM_MAX_FRAME];
	uint32_t length = 0, segments = 0;

	RTE_VERIFY(frame->pkt_len > framing && frame->pkt_len <= framing + port->link.ip_mtu);
	for (const struct rte_mbuf *segment = frame; segment; segment = segment->next) {
		RTE_VERIFY(segment->data_len && length + segment->data_len <= frame->pkt_len);
		memcpy(bytes + length, segment_bytes(port, segment), segment->data_len);
		length += segment->data_len;
		segments++;
	}
	RTE_VERIFY(length == frame->pkt_len);
	RTE_VERIFY(segments == frame->nb_segs && segments <= port->link.max_tx_segments);
	if (port->is_up)
		wire_carry(port->wire, port, bytes, length);
}

static uint16_t
virtual_tx_burst(struct link *link, struct rte_mbuf **frames, uint16_t count)
{
	struct sim_port *port = port_lock(link);
	const uint16_t taken = port->is_stalled ? 0 : RTE_MIN(count, port->config.tx_slots);

	for (uint16_t i = 0; i < taken; i++) {
		send_frame(port, frames[i]);
		rte_pktmbuf_free(frames[i]);
	}
	port_unlock(port);
	return taken;
}

static uint64_t
next_due_ns(const struct sim_port *port)
{
	if (port->is_stalled || port->tx_sent == port->tx_taken)
		return UINT64_MAX;
	return port->tx_ring[port->tx_sent % port->config.tx_slots].due_ns;
}

void
port_send_due(struct sim_port *port)
{
	while (next_due_ns(port) <= port->wire->now_ns)
		send_frame(port, port->tx_ring[port->tx_sent++ % port->config.tx_slots].mbuf);
}

uint64_t
port_next_event_ns(const struct sim_port *port)
{
	const struct sim_frame *frame = TAILQ_FIRST(&port->inbound);

	if (port->rx_waiting)
		return port->wire->now_ns;
	return RTE_MIN(next_due_ns(port), frame ? frame->arrival_ns : UINT64_MAX);
}

static void
free_tx_ring(struct sim_port *port, uint64_t end)
{
	while (port->tx_freed < end)
		rte_pktmbuf_free(port->tx_ring[port->tx_freed++ % port->config.tx_slots].mbuf);
}

static uint16_t
nic_tx_burst(struct link *link, struct rte_mbuf **frames, uint16_t count)
{
	struct sim_port *port = port_lock(link);
	const uint32_t slots = port->config.tx_slots;
	uint16_t taken = 0;

	if (port->tx_taken + count - port->tx_freed > slots)
		free_tx_ring(port, port->tx_sent);
	while (taken < count && port->tx_taken - port->tx_freed < slots)
		port->tx_ring[port->tx_taken++ % slots] = (struct sim_tx_slot){
			.mbuf = frames[taken++],
			.due_ns = port->wire->now_ns + port->config.tx_delay_ns,
		};
	port_send_due(port);
	port_unlock(port);
	return taken;
}

static void
nic_tx_reclaim(struct link *link)
{
	struct sim_port *port = port_lock(link);

	wire_advance(port->wire, port->wire->now_ns + port->wire->tick_ns);
	free_tx_ring(port, port->tx_sent);
	port_unlock(port);
}

static bool
nic_map(struct link *link, void *addr, size_t length, struct link_mapping *out)
{
	struct sim_port *port = port_of(link);
	struct sim_mapping *mapping;

	if (port->config.kind == SIM_LINK_NIC_UNMAPPED || !(mapping = malloc(sizeof(*mapping))))
		return false;
	port_lock(link);
	*mapping = (struct sim_mapping){ .addr = addr, .length = length, .iova = port->next_iova };
	port->next_iova += length + LINK_FRAME_ROOM; /* a gap, so that an overrun hits nothing */
	LIST_INSERT_HEAD(&port->mappings, mapping, entry);
	port_unlock(port);
	*out = (struct link_mapping){ .iova = mapping->iova, .cookie = mapping };
	return true;
}

static void
nic_unmap(struct link *link, const struct link_mapping *old)
{
	struct sim_port *port = port_lock(link);
	struct sim_mapping *mapping = old->cookie;

	LIST_REMOVE(mapping, entry);
	port_unlock(port);
	free(mapping);
}

static uint64_t
port_now_ns(struct link *link)
{
	return sim_wire_now_ns(port_of(link)->wire);
}

static bool
port_is_up(struct link *link)
{
	struct sim_port *port = port_lock(link);
	const bool is_up = port->is_up;

	port_unlock(port);
	return is_up;
}

static uint64_t
port_rx_missed(struct link *link)
{
	struct sim_port *port = port_lock(link);
	const uint64_t missed = port->rx_missed;

	port_unlock(port);
	return missed;
}

static void
free_frames(struct sim_frames *frames)
{
	for (struct sim_frame *frame = TAILQ_FIRST(frames), *next; frame; frame = next) {
		next = TAILQ_NEXT(frame, entry);
		free(frame);
	}
}

static void
port_close(struct link *link)
{
	struct sim_port *port = port_lock(link);

	RTE_VERIFY(LIST_EMPTY(&port->mappings));
	TAILQ_REMOVE(&port->wire->ports, port, entry);
	free_tx_ring(port, port->tx_taken);
	port->wire->counts.leaked_mbufs += rte_mempool_in_use_count(link->pool);
	port_unlock(port);

	free_frames(&port->inbound);
	free_frames(&port->rx_ring);
	rte_mempool_free(link->pool);
	free(port);
}

static const struct link_ops virtual_ops = {
	.rx_burst = port_rx_burst,
	.tx_burst = virtual_tx_burst,
	.now_ns = port_now_ns,
	.is_up = port_is_up,
	.rx_missed = port_rx_missed,
	.close = port_close,
};

static const struct link_ops nic_ops = {
	.rx_burst = port_rx_burst,
	.tx_burst = nic_tx_burst,
	.tx_reclaim = nic_tx_reclaim,
	.now_ns = port_now_ns,
	.is_up = port_is_up,
	.rx_missed = port_rx_missed,
	.map = nic_map,
	.unmap = nic_unmap,
	.close = port_close,
};

static struct link
describe_link(const struct sim_link_config *config, bool is_nic)
{
	return (struct link){
		.ops = is_nic ? &nic_ops : &virtual_ops,
		.mac = config->mac,
		.addresses = config->addresses,
		.kernel_answers = config->kernel_answers,
		.vlan_id = config->vlan_id,
		.ip_mtu = config->ip_mtu,
		.rx_slots = config->rx_slots,
		.max_tx_segments = config->kind == SIM_LINK_COPYING ? 1 : NIC_SEGMENTS,
		.numa_node = SOCKET_ID_ANY,
	};
}

struct link *
sim_link_create(struct sim_wire *wire, const struct sim_link_config *config)
{
	const bool is_nic = config->kind == SIM_LINK_NIC || config->kind == SIM_LINK_NIC_UNMAPPED;
	const uint32_t ring_slots = is_nic ? config->tx_slots : 0;
	struct sim_port *port;

	if (eal_start())
		return NULL;
	port = calloc(1, sizeof(*port) + ring_slots * sizeof(port->tx_ring[0]));
	if (!port)
		return error_null(ENOMEM, "no memory for a simulated link");
	port->link = describe_link(config, is_nic);
	port->link.pool = link_pool_create(ring_slots * NIC_SEGMENTS, SOCKET_ID_ANY);
	if (!port->link.pool) {
		free(port);
		return NULL;
	}
	port->wire = wire;
	port->config = *config;
	port->is_up = true;
	port->next_iova = LINK_FRAME_ROOM;
	TAILQ_INIT(&port->inbound);
	TAILQ_INIT(&port->rx_ring);

	port_lock(&port->link);
	TAILQ_INSERT_TAIL(&wire->ports, port, entry);
	port_unlock(port);
	return &port->link;
}

void
sim_link_stall(struct link *link, bool is_stalled)
{
	struct sim_port *port = port_lock(link);

	port->is_stalled = is_stalled;
	port_send_due(port);
	port_unlock(port);
}

void
sim_link_set_up(struct link *link, bool is_up)
{
	struct sim_port *port = port_lock(link);

	port->is_up = is_up;
	port_unlock(port);
}
