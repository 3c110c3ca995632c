/* SPDX-License-Identifier: BSD-3-Clause */
/* Everything that the one thread works on. */
#ifndef NVMF_TARGET_H
#define NVMF_TARGET_H

#include "buffer.h"
#include "subsystem.h"

#include <uroce/cm.h>
#include <uroce/uroce.h>

enum {
	/*
	 * A receive is posted again as soon as its capsule has been looked at. So a host can keep
	 * only one for each queue, by leaving a message unfinished, and half are always to be had.
	 */
	RECEIVES = 2 * MAX_QUEUES,
	RECEIVE_BYTES = sizeof(struct nvme_command) + MAX_IN_CAPSULE_BYTES,
	/* The most completions that are taken, and receives that are posted, in one call. */
	BATCH = 64,
};

LIST_HEAD(queue_list, queue);

struct target {
	struct uroce_device *device;
	struct uroce_pd *pd;
	struct uroce_cq *cq;
	uint32_t cq_entries;
	struct uroce_srq *srq;
	uint8_t *receives;
	struct uroce_mr *receives_mr;
	struct uroce_cm_channel *channel;
	/* NULL once the target is stopping. */
	struct uroce_cm_id *listener;
	struct buffer_pool buffers;

	/* As of the last look at the clock. */
	uint64_t now_ms;
	/* Commands that are with a store. */
	uint32_t jobs;
	struct queue_list open_queues, closed_queues;
	/* Of both lists. */
	uint32_t queue_count, send_slots;
	/* The queues that have something to post at the end of this round. */
	SLIST_HEAD(, queue) due_queues;
	LIST_HEAD(, controller) controllers;
	uint32_t controller_count;
	uint16_t last_controller_id;

	struct subsystem subsystem;
};

/* Says why it has failed. A zeroed target is the start, and target_close() the end either way. */
int target_open(struct target *target, const struct options *options);

/* No queue may be left. Returns -1 if writes may have been lost. */
int target_close(struct target *target);

/* Posts up to BATCH receives, each named by its address. */
void target_post_receives(struct target *target, const uint64_t *addresses, int count);

/* Sizes the CQ for the flush of that many send requests, beside all receives. */
int target_fit_cq(struct target *target, uint32_t send_slots);

#endif
