/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/early.h"

#include "net/neighbour.h"

#include <errno.h>
#include <stdlib.h>

enum {
	/* One false alarm doubles the wait, and so many true ones halve it again. */
	PATIENCE_STEP = 8,
	/* From a quarter of the usual wait, where packets are only ever lost, to 16 times it. */
	MOST_HALVINGS = 2,
	LEAST_PATIENCE = 1 - (MOST_HALVINGS + 1) * PATIENCE_STEP,
	MOST_PATIENCE = 4 * PATIENCE_STEP,
};

int
early_pool_init(struct early_pool *pool, uint32_t wait_ns)
{
	*pool = (struct early_pool){
		.slots = malloc(EARLY_SLOTS * sizeof(*pool->slots)),
		.available = EARLY_SLOTS,
		.wait_ns = wait_ns,
	};
	return pool->slots ? 0 : -ENOMEM;
}

void
early_pool_free(struct early_pool *pool)
{
	free(pool->slots);
}

/* Used slots first, so that pages which nobody needs stay untouched. */
static struct early_packet *
copy_packet(struct early_pool *pool, const struct packet *packet)
{
	struct early_packet *held = pool->spare;

	if (held)
		pool->spare = held->next;
	else
		held = &pool->slots[pool->touched++];
	pool->available--;
	memcpy(held->bytes, packet->bth, packet->op->payload + packet->payload_length);
	held->packet = *packet;
	held->packet.bth = (const struct bth *)held->bytes;
	held->packet.payload = held->bytes + packet->op->payload;
	return held;
}

void
early_release(struct early_pool *pool, struct early_packet *held)
{
	held->next = pool->spare;
	pool->spare = held;
	pool->available++;
}

/* An ACK may have the PSN of a response, and then comes behind it. */
static int32_t
compare(const struct packet *a, const struct packet *b)
{
	return 2 * psn_diff(a->psn, b->psn) + !(a->op->flags & (OP_READ | OP_ATOMIC)) -
	       !(b->op->flags & (OP_READ | OP_ATOMIC));
}

static uint64_t
wait_ns(const struct early *early, const struct early_pool *pool)
{
	const int doublings = (early->patience - LEAST_PATIENCE) / PATIENCE_STEP;

	return (uint64_t)pool->wait_ns << doublings >> MOST_HALVINGS;
}

static void
gain_patience(struct early *early, int amount)
{
	const int patience = (early->patience > 0 ? early->patience : 0) + amount;

	early->patience = (int8_t)RTE_MIN(patience, MOST_PATIENCE);
}

bool
early_hold(struct early *early, struct early_pool *pool, const struct packet *packet,
	   uint64_t now_ns)
{
	struct early_packet **at = early->first && compare(packet, &early->last->packet) > 0
					   ? &early->last->next
					   : &early->first;

	while (*at && compare(packet, &(*at)->packet) > 0)
		at = &(*at)->next;
	if (*at && !compare(packet, &(*at)->packet))
		return true;
	/* Nobody holds more than it leaves to the others. */
	if (early->count >= pool->available ||
	    packet->op->payload + packet->payload_length > sizeof(pool->slots->bytes))
		return false;

	struct early_packet *held = copy_packet(pool, packet);

	held->due_ns = now_ns + wait_ns(early, pool);
	held->next = *at;
	*at = held;
	if (!held->next)
		early->last = held;
	early->count++;
	early->due_ns = RTE_MIN(early->due_ns, held->due_ns);
	return true;
}

struct early_packet *
early_take(struct early *early)
{
	struct early_packet *held = early->first;

	early->first = held->next;
	early->count--;
	return held;
}

void
early_note_closed(struct early *early)
{
	gain_patience(early, 0);
	early->due_ns = NEVER;
	for (const struct early_packet *held = early->first; held; held = held->next)
		early->due_ns = RTE_MIN(early->due_ns, held->due_ns);
}

uint32_t
early_drop(struct early *early, struct early_pool *pool)
{
	const uint32_t count = early->count;

	while (early->first)
		early_release(pool, early_take(early));
	early->due_ns = NEVER;
	return count;
}

void
early_give_up(struct early *early, uint32_t psn)
{
	if (early->patience > LEAST_PATIENCE)
		early->patience--;
	early->has_given_up = true;
	early->missed_psn = psn;
}

void
early_note_duplicate(struct early *early, uint32_t psn)
{
	if (!early->has_given_up || psn_diff(psn, early->missed_psn))
		return;
	early->has_given_up = false;
	gain_patience(early, PATIENCE_STEP);
}
