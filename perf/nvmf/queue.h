/* SPDX-License-Identifier: BSD-3-Clause */
/* One NVMe queue pair on one RDMA connection. Any failure ends the process. */
#ifndef LOAD_QUEUE_H
#define LOAD_QUEUE_H

#include "protocol.h"

#include <stdbool.h>
#include <uroce/uroce.h>

/* The most that one post or poll handles. */
#define QUEUE_BATCH 32

/* What the queues of a controller share. */
struct fabric {
	struct uroce_device *device;
	struct uroce_pd *pd;
	struct uroce_cm_channel *channel;
	struct sockaddr_storage target;
};

struct region {
	void *bytes;
	size_t length;
	struct uroce_mr *mr;
	uint32_t lkey, rkey;
};

struct queue {
	struct fabric *fabric;
	uint16_t qid;
	/* Commands in flight. The queue has one entry more, since a full ring keeps one empty. */
	uint16_t depth;
	struct uroce_cm_id *id;
	struct uroce_cq *cq;
	struct uroce_qp *qp;
	/* One for each id. */
	struct region commands;
	struct region responses;

	/* Prepared by queue_add(), and not yet posted. */
	unsigned int waiting;
	struct uroce_send_wr sends[QUEUE_BATCH];
	struct uroce_sge pieces[QUEUE_BATCH][2];
	uint32_t sends_added, sends_completed;
	/* When the wait for a response began; 0 after one has come. */
	uint64_t silent_since_ns;
};

struct region region_create(struct fabric *fabric, size_t length, unsigned int remote_access);
void region_destroy(struct fabric *fabric, struct region *region);

void queue_open(struct queue *queue, struct fabric *fabric, uint16_t qid, uint16_t depth,
		uint16_t controller_id);
void queue_close(struct queue *queue);

/* Whether queue_add() may be called. */
bool queue_has_room(const struct queue *queue);

/*
 * Returns a blank command to fill in before the next queue_poll(), which sends it.
 *
 * `id` is below the depth, and not in use. `data` is for the capsule, or NULL.
 */
struct command *queue_add(struct queue *queue, uint16_t id, const struct uroce_sge *data);

/* Runs one round while commands are in flight. Returns how many responses it has stored. */
unsigned int queue_poll(struct queue *queue, struct response responses[QUEUE_BATCH]);

/* Runs one command on an idle queue, and returns its result. `what` follows the word "cannot". */
uint64_t queue_execute(struct queue *queue, struct command command, const char *what);

/* A few words for a status. */
const char *status_text(unsigned int status);

#endif
