/* SPDX-License-Identifier: BSD-3-Clause */
/* A controller with one I/O queue, and one of its namespaces. Any failure ends the process. */
#ifndef LOAD_CONTROLLER_H
#define LOAD_CONTROLLER_H

#include "options.h"
#include "queue.h"

struct controller {
	struct fabric fabric;
	struct queue admin, io;
	/* The data of Connect and Identify. */
	struct region page;
	uint16_t id;

	uint64_t largest_transfer;
	/* How much data a command on the I/O queue may bring along. */
	uint64_t capsule_room;
	uint32_t nsid;
	unsigned int block_shift;
	uint64_t namespace_bytes;
};

void controller_open(struct controller *controller, const struct options *options);

void controller_flush(struct controller *controller);

void controller_close(struct controller *controller);

#endif
