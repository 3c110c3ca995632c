/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Packets that came before their turn, kept for a moment in case the missing ones are only late.
 * To the protocol a held packet is one that the network has delayed.
 */
#ifndef UROCE_TRANSPORT_EARLY_H
#define UROCE_TRANSPORT_EARLY_H

#include "link/link.h"
#include "wire/packet.h"

enum {
	EARLY_SLOTS = 256
};

struct early_packet {
	struct early_packet *next;
	uint64_t due_ns;
	struct packet packet;
	uint8_t bytes[LINK_FRAME_ROOM];
};

/* One for each pipeline. */
struct early_pool {
	struct early_packet *slots;
	struct early_packet *spare; /* those that have been used before */
	uint32_t touched;
	uint32_t available;
	uint32_t wait_ns; /* for a QP that knows nothing of its path yet */
};

/* What one responder or completer holds, in PSN order. */
struct early {
	struct early_packet *first;
	struct early_packet *last;
	uint16_t count;
	int8_t patience; /* 0: it waits as long as the pool says */
	bool has_given_up;
	uint32_t missed_psn; /* that it last gave up on */
	uint64_t due_ns;     /* when the oldest has waited enough, or NEVER */
};

/* Returns 0 or -ENOMEM. */
int early_pool_init(struct early_pool *pool, uint32_t wait_ns);
void early_pool_free(struct early_pool *pool);

/* Keeps a copy, unless it has one. Returns false if the QP has had its share of the pool. */
bool early_hold(struct early *early, struct early_pool *pool, const struct packet *packet,
		uint64_t now_ns);
/* Takes out the first packet, which goes to early_release() once it has been handled. */
struct early_packet *early_take(struct early *early);
void early_release(struct early_pool *pool, struct early_packet *held);
/* A gap has closed in time, and the packets behind it have been taken. */
void early_note_closed(struct early *early);
/* Returns how many packets that drops. */
uint32_t early_drop(struct early *early, struct early_pool *pool);

/* The packet with this PSN has been declared lost. */
void early_give_up(struct early *early, uint32_t psn);
/* A packet has come twice. If it was given up on, it had only been late. */
void early_note_duplicate(struct early *early, uint32_t psn);

#endif
