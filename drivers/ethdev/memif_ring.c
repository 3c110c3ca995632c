/* SPDX-License-Identifier: BSD-3-Clause */
#include "ethdev/memif_ring.h"

#include "wire/headers.h"
#include "wire/icrc.h"

#ifdef RTE_ARCH_X86
#define PREFETCHES_TO_WRITE __attribute__((target("prfchw")))
#else
#define PREFETCHES_TO_WRITE
#endif

enum {
	/* Slots go back in lots, since each time takes a cache line from the sender. */
	RETURN_LOT = RING_SLOTS / 8,
	/* A message and an ACK. */
	ONE_EXCHANGE = 2,
};

static inline uint8_t *
buffer_at(const struct ring *ring, uint16_t position)
{
	return ring->buffers + (size_t)(position % RING_SLOTS) * LINK_FRAME_ROOM;
}

uint16_t
ring_receive(struct ring *ring, struct rte_mbuf *mbufs, uint16_t max)
{
	const uint16_t first = ring->position;

	if ((uint16_t)(first - ring->last_emptied) >= RETURN_LOT) {
		ring->last_emptied = first;
		/* Releases to room_for(). */
		atomic_store_explicit(ring->emptied, first + ring->lead, memory_order_release);
	}

	/* Acquires from ring_send(). */
	const uint16_t waiting = atomic_load_explicit(ring->filled, memory_order_acquire) - first;
	const uint16_t count = RTE_MIN(waiting, max);

	for (uint16_t i = 0; i < count; i++) {
		mbufs[i].buf_addr = buffer_at(ring, first + i);
		__builtin_prefetch(buffer_at(ring, first + i));
		__builtin_prefetch(buffer_at(ring, first + i) + RING_LINE);
	}
	for (uint16_t i = 0; i < count; i++) {
		const uint32_t length = ring->shared->slots[(first + i) % RING_SLOTS].length;

		mbufs[i].pkt_len = mbufs[i].data_len = length <= LINK_FRAME_ROOM ? length : 0;
	}
	ring->position += count;
	return count;
}

static inline uint16_t
known_room(const struct ring *ring)
{
	const uint16_t taken = ring->position - ring->last_emptied;

	return RING_SLOTS - RTE_MIN(taken, (uint16_t)RING_SLOTS);
}

static inline uint16_t
room_for(struct ring *ring, uint16_t count)
{
	if (known_room(ring) < count)
		ring->last_emptied =
			atomic_load_explicit(ring->emptied, memory_order_acquire) - ring->lead;
	return RTE_MIN(known_room(ring), count);
}

static inline PREFETCHES_TO_WRITE void
claim_slots(const struct ring *ring, uint16_t count)
{
	for (uint16_t i = 0; i < count; i++) {
		__builtin_prefetch(buffer_at(ring, ring->position + i), 1);
		__builtin_prefetch(buffer_at(ring, ring->position + i) + RING_LINE, 1);
	}
}

static inline void
copy_parts(uint8_t *to, const struct rte_mbuf *part)
{
	for (; part; to += part->data_len, part = part->next)
		memcpy(to, rte_pktmbuf_mtod(part, void *), part->data_len);
}

/* The first of `frames` is a chain, or has been made one piece again while the ring was full. */
static inline void
copy_and_seal(uint8_t *to, const uint8_t *to_ahead, struct rte_mbuf *const *frames, uint16_t count)
{
	const struct rte_mbuf *head = frames[0], *payload = head->next;
	const uint16_t ip_offset = link_unsealed_ip(head);
	const uint16_t head_length = head->data_len - (payload ? 0 : ICRC_SIZE);
	uint32_t crc = icrc_begin(rte_pktmbuf_mtod_offset(head, uint8_t *, ip_offset),
				  head_length - ip_offset);

	to = mempcpy(to, rte_pktmbuf_mtod(head, void *), head_length);
	if (payload) {
		const uint8_t *pad = rte_pktmbuf_mtod(payload->next, uint8_t *);
		const uint16_t pad_length = payload->next->data_len - ICRC_SIZE;

		crc = icrc_kernel->copy(crc, rte_pktmbuf_mtod(payload, uint8_t *), payload->data_len,
					link_next_payload(frames, count), to, to_ahead + head_length);
		to += payload->data_len;
		if (pad_length) {
			crc = icrc_extend(crc, pad, pad_length);
			to = mempcpy(to, pad, pad_length);
		}
	}
	icrc_store(to, crc);
}

PREFETCHES_TO_WRITE uint16_t
ring_send(struct ring *ring, struct rte_mbuf *const *frames, uint16_t count)
{
	count = room_for(ring, count);
	if (!count)
		return 0;
	claim_slots(ring, count);
	for (uint16_t i = 0; i < count; i++) {
		const struct rte_mbuf *frame = frames[i];
		const uint16_t slot = ring->position++ % RING_SLOTS;
		uint8_t *to = buffer_at(ring, slot);

		if (link_unsealed_ip(frame))
			copy_and_seal(to, known_room(ring) ? buffer_at(ring, slot + 1) : to,
				      frames + i, count - i);
		else
			copy_parts(to, frame);
		/* A descriptor that stays the same stays in the receiver's cache. */
		if (ring->shared->slots[slot].length != frame->pkt_len)
			ring->shared->slots[slot].length = frame->pkt_len;
	}
	atomic_store_explicit(ring->filled, ring->position, memory_order_release);
	claim_slots(ring, RTE_MIN(known_room(ring), (uint16_t)ONE_EXCHANGE));
	return count;
}
