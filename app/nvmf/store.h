/* SPDX-License-Identifier: BSD-3-Clause */
/* What lies behind a namespace: RAM, or a file or block device. */
#ifndef NVMF_STORE_H
#define NVMF_STORE_H

#include "nvme.h"

#include <liburing.h>
#include <stdbool.h>
#include <sys/queue.h>

struct uroce_device;
struct uroce_pd;

enum job_kind {
	JOB_READ,
	JOB_WRITE,
	JOB_ZERO,
	JOB_SYNC,
};

/* The store owns it, and changes it, from store_start() until it calls `finish`. */
struct job {
	STAILQ_ENTRY(job) link;
	enum job_kind kind;
	/* Finish only when a sync that began after the rest has succeeded. */
	bool is_durable;
	uint32_t length;
	uint64_t offset;
	uint8_t *data;
	void (*finish)(struct job *job, enum nvme_status status);
};

STAILQ_HEAD(job_list, job);

struct store {
	/* Whole blocks. */
	uint64_t bytes;
	uint8_t uuid[NVME_ID_BYTES];
	struct job_list waiting;

	/* RAM alone. */
	uint8_t *memory;
	struct uroce_mr *mr;
	uint32_t lkey;

	/* Files alone. Each has a ring of its own, so a slow disk holds up no other. */
	char *path;
	int fd;
	struct io_uring ring;
	uint32_t in_ring;
	/* The jobs that the running sync serves, and those that have come since it began. */
	struct job_list syncing, unsynced;
	/* The shortest that the file has been seen. What lay beyond is lost, even if it regrows. */
	uint64_t intact_bytes;
	/* Linux reports a failed write-back once, and then forgets it. We must not. */
	bool has_lost_writes;
	int logged_error;
};

/* These say why they have failed, and leave nothing to close. */
int store_open_file(struct store *store, const char *path, uint32_t block_bytes);
int store_open_ram(struct store *store, struct uroce_device *device, struct uroce_pd *pd,
		   uint64_t bytes);

/* Syncs, which may block. No job may be left. Returns -1 if writes may have been lost. */
int store_close(struct store *store, struct uroce_device *device);

/* RAM takes only JOB_ZERO and JOB_SYNC, since its user reads and writes `memory` itself. */
void store_start(struct store *store, struct job *job);

/* Moves jobs on without waiting. Returns how many steps have ended. */
uint32_t store_poll(struct store *store);

#endif
