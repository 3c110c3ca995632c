/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A simulated Ethernet for tests: links on a wire, with virtual time and seeded faults. A frame
 * goes to the link that has its destination MAC, or else to every link but its sender. Any thread
 * may make any call, but only a run on one thread repeats.
 */
#ifndef UROCE_SIM_SIM_H
#define UROCE_SIM_SIM_H

#include "link/link.h"

enum {
	SIM_MAX_FRAME = 9216
};

struct sim_wire;

/* What happens to frames on their way. The doubles are chances per frame, from 0 to 1. */
struct sim_faults {
	double loss;
	double duplication;
	double reordering; /* held up, while later frames pass */
	double delay;	   /* held up, and the sender's later frames wait behind it */
	double corruption; /* one bit flips; never in ARP, which relies on Ethernet's own check */
	uint32_t max_hold_ns;
	uint32_t latency_ns; /* of every frame */
};

struct sim_counts {
	uint64_t frames; /* that met the faults */
	uint64_t lost;
	uint64_t duplicated;
	uint64_t reordered; /* frames that a later one passed */
	uint64_t delayed;
	uint64_t corrupted;
	uint64_t leaked_mbufs; /* missing from their pool when a link closed */
};

/* Sees each frame as a link sends it, and returns false to drop it. Must not call the wire. */
typedef bool sim_tap_fn(void *context, const struct link *from, const uint8_t *frame,
			uint32_t length);

/* A wire with no faults and no latency. Returns NULL with the reason recorded. */
struct sim_wire *sim_wire_create(uint64_t seed);
/* Its links must have been closed. */
void sim_wire_destroy(struct sim_wire *wire);

void sim_wire_set_faults(struct sim_wire *wire, const struct sim_faults *faults);
struct sim_counts sim_wire_counts(struct sim_wire *wire);
void sim_wire_set_tap(struct sim_wire *wire, sim_tap_fn *tap, void *context);
/* Adds a frame of up to SIM_MAX_FRAME bytes, which arrives at once, past the tap and the faults. */
void sim_wire_inject(struct sim_wire *wire, const void *frame, uint32_t length);

uint64_t sim_wire_now_ns(struct sim_wire *wire);
/* When a frame next leaves a transmit ring or can be received; UINT64_MAX if none is waiting. */
uint64_t sim_wire_next_event_ns(struct sim_wire *wire);
/* Moves the clock forward; a time in the past leaves it alone. */
void sim_wire_advance(struct sim_wire *wire, uint64_t to_ns);
/* Lets `tick_ns` pass at each tx_reclaim, so that a call that waits for a link comes to an end. */
void sim_wire_set_tick(struct sim_wire *wire, uint32_t tick_ns);

enum sim_link_kind {
	/* Reads and frees each frame inside tx_burst, as virtual ports do. */
	SIM_LINK_VIRTUAL,
	/* The same, but takes one segment per frame, so there is no zero-copy. */
	SIM_LINK_COPYING,
	/*
	 * Reads a frame `tx_delay_ns` after taking it, and attached payloads only through a live
	 * mapping. Frees sent mbufs when its ring is full, or in tx_reclaim.
	 */
	SIM_LINK_NIC,
	/* The same, but cannot map memory, so there is no zero-copy. */
	SIM_LINK_NIC_UNMAPPED,
	SIM_LINK_KINDS,
};

struct sim_link_config {
	enum sim_link_kind kind;
	struct rte_ether_addr mac;
	struct addresses addresses;
	bool kernel_answers;
	uint16_t vlan_id;
	uint32_t ip_mtu;
	uint32_t rx_slots; /* frames that arrive beyond these are missed */
	uint32_t tx_slots;
	uint32_t tx_delay_ns;
};

/* Starts the EAL if need be. The link's close op frees it. Returns NULL with the reason recorded.
 */
struct link *sim_link_create(struct sim_wire *wire, const struct sim_link_config *config);
/* A stalled link sends nothing: a virtual one refuses frames, and a NIC's ring fills up. */
void sim_link_stall(struct link *link, bool is_stalled);
/* A link that is down loses every frame, both ways. */
void sim_link_set_up(struct link *link, bool is_up);

#endif
