/* SPDX-License-Identifier: BSD-3-Clause */
/* Clears a packet socket's transmit ring of frames that the interface will never take. */
#ifndef UROCE_DRIVERS_ETHDEV_AF_PACKET_JAM_H
#define UROCE_DRIVERS_ETHDEV_AF_PACKET_JAM_H

#include "ethdev/iface.h"

struct ring_shape {
	uint32_t slot_bytes, slots;
};

struct jam {
	struct ring_shape shape;
	char *ring; /* our own view of the driver's */

	/* Pipeline only. The frame that holds up the rest. */
	uint32_t slot;
	uint32_t probes_passed; /* in a row, while it waited */
	uint64_t probe_at_ns;	/* 0 while there is no such frame */

	/* Pipeline only. Frames this long have lately been given up, so more get no patience. */
	uint32_t suspect_bytes;
	uint64_t suspect_until_ns;
};

/* For a socket with two rings of this shape. Returns 0, or a negative errno with the reason. */
int jam_open(struct jam *jam, int ring_socket, struct ring_shape shape);
void jam_close(struct jam *jam);

/*
 * Sends what waits in the ring, and counts in `link` what is given up. Returns whether the kernel
 * had nothing left to take.
 */
bool jam_flush(struct jam *jam, int ring_socket, struct link *link);

#endif
