/* SPDX-License-Identifier: BSD-3-Clause */
/* The simulated wire: its clock, and what befalls a frame between two ports. */
#include "base/error.h"
#include "sim/port.h"

#include <rte_debug.h>
#include <stdlib.h>

enum {
	START_NS = 1000000000
};

struct sim_wire *
sim_wire_create(uint64_t seed)
{
	struct sim_wire *wire = calloc(1, sizeof(*wire));

	if (!wire)
		return error_null(ENOMEM, "no memory for a simulated wire");
	pthread_mutex_init(&wire->lock, NULL);
	TAILQ_INIT(&wire->ports);
	wire->now_ns = START_NS;
	wire->random.state = seed;
	return wire;
}

void
sim_wire_destroy(struct sim_wire *wire)
{
	RTE_VERIFY(TAILQ_EMPTY(&wire->ports));
	pthread_mutex_destroy(&wire->lock);
	free(wire);
}

void
sim_wire_set_faults(struct sim_wire *wire, const struct sim_faults *faults)
{
	pthread_mutex_lock(&wire->lock);
	wire->faults = *faults;
	pthread_mutex_unlock(&wire->lock);
}

struct sim_counts
sim_wire_counts(struct sim_wire *wire)
{
	struct sim_counts counts;

	pthread_mutex_lock(&wire->lock);
	counts = wire->counts;
	pthread_mutex_unlock(&wire->lock);
	return counts;
}

void
sim_wire_set_tap(struct sim_wire *wire, sim_tap_fn *tap, void *context)
{
	pthread_mutex_lock(&wire->lock);
	wire->tap = tap;
	wire->tap_context = context;
	pthread_mutex_unlock(&wire->lock);
}

static void
enqueue(struct sim_port *port, const uint8_t *bytes, uint32_t length, uint64_t arrival_ns)
{
	struct sim_frame *frame = malloc(sizeof(*frame) + length);
	struct sim_frame *before = TAILQ_LAST(&port->inbound, sim_frames);

	RTE_VERIFY(frame);
	frame->arrival_ns = arrival_ns;
	frame->is_passed = false;
	frame->length = length;
	memcpy(frame->bytes, bytes, length);

	while (before && before->arrival_ns > arrival_ns) {
		port->wire->counts.reordered += !before->is_passed;
		before->is_passed = true;
		before = TAILQ_PREV(before, sim_frames, entry);
	}
	if (before)
		TAILQ_INSERT_AFTER(&port->inbound, before, frame, entry);
	else
		TAILQ_INSERT_HEAD(&port->inbound, frame, entry);
}

static struct sim_port *
find_addressee(struct sim_wire *wire, const uint8_t *bytes, uint32_t length)
{
	struct sim_port *port;

	if (length < RTE_ETHER_ADDR_LEN)
		return NULL;
	TAILQ_FOREACH(port, &wire->ports, entry)
		if (!memcmp(bytes, &port->link.mac, RTE_ETHER_ADDR_LEN))
			return port;
	return NULL;
}

static void
deliver(struct sim_wire *wire, const struct sim_port *from, const uint8_t *bytes, uint32_t length,
	uint64_t arrival_ns)
{
	const struct sim_port *addressee = find_addressee(wire, bytes, length);
	struct sim_port *port;

	TAILQ_FOREACH(port, &wire->ports, entry)
		if (port != from && port->is_up && (!addressee || port == addressee))
			enqueue(port, bytes, length, arrival_ns);
}

void
sim_wire_inject(struct sim_wire *wire, const void *frame, uint32_t length)
{
	RTE_VERIFY(length <= SIM_MAX_FRAME);
	pthread_mutex_lock(&wire->lock);
	deliver(wire, NULL, frame, length, wire->now_ns);
	pthread_mutex_unlock(&wire->lock);
}

static bool
strikes(struct sim_wire *wire, double chance, uint64_t *count)
{
	const bool does_strike = sim_random_chance(&wire->random, chance);

	*count += does_strike;
	return does_strike;
}

static uint32_t
draw_hold_ns(struct sim_wire *wire)
{
	return sim_random_between(&wire->random, 0, wire->faults.max_hold_ns);
}

static uint64_t
draw_arrival_ns(struct sim_wire *wire, struct sim_port *from)
{
	uint64_t arrival_ns = wire->now_ns + wire->faults.latency_ns;

	if (strikes(wire, wire->faults.delay, &wire->counts.delayed))
		arrival_ns += draw_hold_ns(wire);
	arrival_ns = RTE_MAX(arrival_ns, from->last_arrival_ns);
	from->last_arrival_ns = arrival_ns;
	if (sim_random_chance(&wire->random, wire->faults.reordering))
		arrival_ns += draw_hold_ns(wire);
	return arrival_ns;
}

static bool
is_arp(const struct sim_port *from, const uint8_t *bytes)
{
	const uint8_t *type = bytes + offsetof(struct rte_ether_hdr, ether_type) +
			      (from->link.vlan_id ? sizeof(struct rte_vlan_hdr) : 0);

	return (type[0] << 8 | type[1]) == RTE_ETHER_TYPE_ARP;
}

void
wire_carry(struct sim_wire *wire, struct sim_port *from, uint8_t *bytes, uint32_t length)
{
	const struct sim_faults *faults = &wire->faults;
	struct sim_counts *counts = &wire->counts;
	uint64_t arrival_ns;

	if (wire->tap && !wire->tap(wire->tap_context, &from->link, bytes, length))
		return;
	counts->frames++;
	if (strikes(wire, faults->loss, &counts->lost))
		return;
	arrival_ns = draw_arrival_ns(wire, from);
	if (strikes(wire, faults->duplication, &counts->duplicated))
		deliver(wire, from, bytes, length, arrival_ns + draw_hold_ns(wire));
	if (!is_arp(from, bytes) && strikes(wire, faults->corruption, &counts->corrupted)) {
		const uint32_t bit = sim_random_between(&wire->random, 0, length * 8 - 1);

		bytes[bit / 8] ^= 1U << bit % 8;
	}
	deliver(wire, from, bytes, length, arrival_ns);
}

uint64_t
sim_wire_now_ns(struct sim_wire *wire)
{
	return wire->now_ns;
}

uint64_t
sim_wire_next_event_ns(struct sim_wire *wire)
{
	uint64_t next_ns = UINT64_MAX;
	struct sim_port *port;

	pthread_mutex_lock(&wire->lock);
	TAILQ_FOREACH(port, &wire->ports, entry)
		next_ns = RTE_MIN(next_ns, port_next_event_ns(port));
	pthread_mutex_unlock(&wire->lock);
	return next_ns;
}

void
wire_advance(struct sim_wire *wire, uint64_t to_ns)
{
	struct sim_port *port;

	if (to_ns > wire->now_ns)
		wire->now_ns = to_ns;
	TAILQ_FOREACH(port, &wire->ports, entry)
		port_send_due(port);
}

void
sim_wire_advance(struct sim_wire *wire, uint64_t to_ns)
{
	pthread_mutex_lock(&wire->lock);
	wire_advance(wire, to_ns);
	pthread_mutex_unlock(&wire->lock);
}

void
sim_wire_set_tick(struct sim_wire *wire, uint32_t tick_ns)
{
	pthread_mutex_lock(&wire->lock);
	wire->tick_ns = tick_ns;
	pthread_mutex_unlock(&wire->lock);
}
