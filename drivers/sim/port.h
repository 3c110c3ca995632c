/* SPDX-License-Identifier: BSD-3-Clause */
/* What the simulated wire and its ports share. The wire's lock guards all of it. */
#ifndef UROCE_SIM_PORT_H
#define UROCE_SIM_PORT_H

#include "sim/random.h"
#include "sim/sim.h"

#include <pthread.h>
#include <sys/queue.h>

struct sim_frame {
	TAILQ_ENTRY(sim_frame) entry;
	uint64_t arrival_ns;
	bool is_passed;
	uint32_t length;
	uint8_t bytes[];
};

TAILQ_HEAD(sim_frames, sim_frame);

struct sim_mapping {
	LIST_ENTRY(sim_mapping) entry;
	const uint8_t *addr;
	size_t length;
	rte_iova_t iova;
};

struct sim_tx_slot {
	struct rte_mbuf *mbuf;
	uint64_t due_ns;
};

struct sim_port {
	struct link link;
	TAILQ_ENTRY(sim_port) entry;
	struct sim_wire *wire;
	struct sim_link_config config;
	bool is_up;
	bool is_stalled;

	struct sim_frames inbound; /* by time of arrival */
	struct sim_frames rx_ring;
	uint32_t rx_waiting;
	uint64_t rx_missed;

	LIST_HEAD(, sim_mapping) mappings;
	rte_iova_t next_iova;

	uint64_t last_arrival_ns; /* of the frames that it sent in order */
	uint64_t tx_freed, tx_sent, tx_taken;
	struct sim_tx_slot tx_ring[];
};

struct sim_wire {
	pthread_mutex_t lock;
	TAILQ_HEAD(, sim_port) ports;
	_Atomic uint64_t now_ns; /* read without the lock too */
	uint32_t tick_ns;
	struct sim_random random;
	struct sim_faults faults;
	struct sim_counts counts;
	sim_tap_fn *tap;
	void *tap_context;
};

/* The caller of each of these holds the lock. */
void wire_carry(struct sim_wire *wire, struct sim_port *from, uint8_t *bytes, uint32_t length);
void wire_advance(struct sim_wire *wire, uint64_t to_ns);
void port_send_due(struct sim_port *port);
uint64_t port_next_event_ns(const struct sim_port *port);

#endif
