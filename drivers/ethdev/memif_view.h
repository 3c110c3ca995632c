/* SPDX-License-Identifier: BSD-3-Clause */
/* Our own mapping of the rings that DPDK's memif driver has made, or been given. */
#ifndef UROCE_DRIVERS_ETHDEV_MEMIF_VIEW_H
#define UROCE_DRIVERS_ETHDEV_MEMIF_VIEW_H

#include "base/spec.h"
#include "ethdev/memif_ring.h"
#include "ethdev/memif_socket.h"

/* The relay changes it behind the closed gates. Only the first region is in it. */
struct view {
	uint8_t *region;
	size_t size;
	struct ring rx[SPEC_MAX_PIPELINES], tx[SPEC_MAX_PIPELINES];
};

/* Learns from a message of the client's handshake. */
void view_note(struct view *view, bool is_server, const struct memif_message *message);

/* Whether so many rings are in it, laid out as uroce asks for them. */
bool view_is_whole(const struct view *view, uint32_t rx_rings, uint32_t tx_rings);

void view_close(struct view *view);

#endif
