/* SPDX-License-Identifier: BSD-3-Clause */
#include "ethdev/memif_view.h"

#include <rte_common.h>
#include <stdalign.h>
#include <sys/mman.h>
#include <sys/stat.h>

#ifdef RTE_ARCH_X86
#define PREFETCHES_TO_WRITE __attribute__((target("prfchw")))
#else
#define PREFETCHES_TO_WRITE
#endif

enum {
	LINE = 64,
	/* We fault all of it in, so the peer does not get to choose any size. */
	MAX_REGION_BYTES = 40 << 20,
	MAX_RING_ORDER = 15,
};

struct memif_slot {
	uint16_t flags, region;
	uint32_t length, offset, metadata;
};

struct memif_ring {
	uint32_t cookie;
	uint16_t flags;
	uint16_t head;		     /* the client writes */
	alignas(LINE) uint16_t tail; /* the server writes */
	alignas(LINE) struct memif_slot slots[];
};

struct __attribute__((packed)) region_message {
	uint16_t index;
	uint64_t size;
};

static void
note_region(struct view *view, const struct region_message *region, int fd)
{
	struct stat file;

	if (region->index || view->region || region->size > MAX_REGION_BYTES || fstat(fd, &file) ||
	    region->size > (uint64_t)file.st_size)
		return;
	/* A prefetch takes no page fault, so the pages have to be there. */
	void *memory =
		mmap(NULL, region->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);

	if (memory != MAP_FAILED)
		*view = (struct view){ .region = memory, .size = region->size };
}

static void
note_ring(struct view *view, const struct memif_ring_message *ring)
{
	const struct memif_ring *shared;

	if (ring->index >= SPEC_MAX_PIPELINES || ring->region || ring->order > MAX_RING_ORDER ||
	    ring->offset % LINE ||
	    ring->offset + sizeof(*shared) + (sizeof(shared->slots[0]) << ring->order) > view->size)
		return;
	shared = (const struct memif_ring *)(view->region + ring->offset);
	(ring->flags & MEMIF_RING_IS_TO_SERVER ? view->to_server : view->to_client)[ring->index] =
		(struct view_ring){ shared, 1 << ring->order };
}

void
view_note(struct view *view, const struct memif_message *message)
{
	const void *body = message->wire.body;

	if (message->wire.type == MEMIF_ADD_REGION)
		note_region(view, body, message->fd);
	else if (message->wire.type == MEMIF_ADD_RING)
		note_ring(view, body);
}

void
view_close(struct view *view)
{
	if (view->region)
		munmap(view->region, view->size);
	*view = (struct view){ 0 };
}

static inline const volatile struct memif_slot *
slot_at(const struct view_ring *ring, uint16_t position)
{
	return &ring->shared->slots[position & (ring->slots - 1)];
}

/* Its first two lines hold a small frame whole. A wrong guess costs nothing but the prefetch. */
static inline const uint8_t *
buffer_at(const struct view *view, const struct view_ring *ring, uint16_t position)
{
	const size_t offset = slot_at(ring, position)->offset;

	return view->region + (offset + LINE < view->size ? offset : 0);
}

void
view_prefetch_rx(const struct view *view, bool is_server, uint16_t index, uint16_t max)
{
	const struct view_ring *ring =
		is_server ? &view->to_server[index] : &view->to_client[index];

	if (!ring->shared)
		return;

	const uint16_t head = ring->shared->head, tail = ring->shared->tail;
	/* A client offers each slot again as soon as it has read it. */
	const uint16_t first = is_server ? tail : head - ring->slots;
	const uint16_t waiting = (is_server ? head : tail) - first;

	for (uint16_t i = 0; i < waiting && i < max; i++) {
		const uint8_t *buffer = buffer_at(view, ring, first + i);

		__builtin_prefetch(buffer);
		__builtin_prefetch(buffer + LINE);
	}
}

PREFETCHES_TO_WRITE void
view_prefetch_tx(const struct view *view, bool is_server, uint16_t index, uint16_t count)
{
	const struct view_ring *ring =
		is_server ? &view->to_client[index] : &view->to_server[index];

	if (!ring->shared)
		return;

	const uint16_t first = is_server ? ring->shared->tail : ring->shared->head;

	for (uint16_t i = 0; i < count; i += LINE / sizeof(struct memif_slot))
		__builtin_prefetch((const void *)slot_at(ring, first + i), 1);
	for (uint16_t i = 0; i < count; i++) {
		const uint8_t *buffer = buffer_at(view, ring, first + i);

		__builtin_prefetch(buffer, 1);
		__builtin_prefetch(buffer + LINE, 1);
	}
}
