/* SPDX-License-Identifier: BSD-3-Clause */
/* A controller: one host's association with the subsystem, or with the discovery service. */
#ifndef NVMF_CONTROLLER_H
#define NVMF_CONTROLLER_H

#include "queue.h"

struct traffic {
	uint64_t commands, bytes;
};

struct controller {
	struct target *target;
	/* A command has come since the last look at the timer. Any command counts as keep-alive. */
	bool is_heard;
	struct traffic reads, writes;

	LIST_ENTRY(controller) link;
	uint16_t id;
	bool is_discovery;
	/* The CC and CSTS properties. */
	uint32_t configuration, status;
	uint32_t async_events, async_event_mask;
	/* 0 for never. */
	uint32_t keep_alive_ms;
	uint64_t heard_ms;
	/* Why it has ended; NULL until then. */
	const char *end_reason;
	/* Its queues that have not been freed, and by number those that are open. */
	uint32_t references;
	struct queue *queues[1 + MAX_IO_QUEUES];
	uint8_t host_id[NVME_ID_BYTES];
	char host_nqn[NVME_NQN_MAX + 1];
};

/* Returns NULL past the limit, or without memory. It has to be given its admin queue at once. */
struct controller *controller_create(const struct queue *admin,
				     const struct nvme_connect_data *data, uint32_t keep_alive_ms);

/* Finds those that have ended too. */
struct controller *controller_find(const struct target *target, uint16_t id);

void controller_attach(struct controller *controller, struct queue *queue);

/* For a queue that has been closed. */
void controller_detach(struct controller *controller, const struct queue *queue,
		       const char *reason);

/* For a queue that is being freed. The last frees the controller. */
void controller_release(struct controller *controller);

void controller_close_io_queues(struct controller *controller);

/* Closes all its queues. `reason` has to be a constant. */
void controller_end(struct controller *controller, const char *reason);

void controller_check_timers(struct target *target);

#endif
