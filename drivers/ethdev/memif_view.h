/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A second mapping of memif's rings, for prefetching alone. The driver meets each descriptor and
 * buffer in the peer's cache and waits for one after the other; asked for together, they overlap.
 */
#ifndef UROCE_DRIVERS_ETHDEV_MEMIF_VIEW_H
#define UROCE_DRIVERS_ETHDEV_MEMIF_VIEW_H

#include "base/spec.h"
#include "ethdev/memif_socket.h"

#include <stddef.h>

struct view_ring {
	const volatile struct memif_ring *shared; /* NULL if it is not in the view */
	uint16_t slots;
};

/* The relay changes it behind the closed gates. Only the first region is in it. */
struct view {
	uint8_t *region;
	size_t size;
	struct view_ring to_server[SPEC_MAX_PIPELINES], to_client[SPEC_MAX_PIPELINES];
};

/* Learns from a message of the client's handshake. */
void view_note(struct view *view, const struct memif_message *message);

void view_close(struct view *view);

/* Before a burst of so many frames, on the ring with this index. */
void view_prefetch_rx(const struct view *view, bool is_server, uint16_t index, uint16_t max);
void view_prefetch_tx(const struct view *view, bool is_server, uint16_t index, uint16_t count);

#endif
