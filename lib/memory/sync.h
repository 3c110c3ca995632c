/* SPDX-License-Identifier: BSD-3-Clause */
/* Ranges on their way to stable storage, on a thread that may wait for the disk. */
#ifndef UROCE_MEMORY_SYNC_H
#define UROCE_MEMORY_SYNC_H

#include "memory/key.h"

#include <pthread.h>
#include <semaphore.h>

enum {
	SYNC_JOBS = 64
};

struct sync_job {
	struct uroce_mr *mr;
	uint8_t *data;
	size_t length;
	uint32_t qpn;
	int error; /* the worker writes */
};

/* A ring whose indices run reaped <= finished <= announced <= added. */
struct syncer {
	uint32_t added;
	uint32_t announced;
	uint32_t reaped;
	_Atomic uint32_t finished; /* the worker writes; releases `error` */
	bool is_running;
	atomic_bool stopping;
	sem_t jobs_waiting; /* releases the jobs to the worker */
	pthread_t worker;
	struct sync_job jobs[SYNC_JOBS];
};

/* All of these are for the thread that holds the pipeline. */

/* Starts the worker, unless it runs. Records why it fails. */
int syncer_start(struct syncer *syncer);
void syncer_stop(struct syncer *syncer);

/* Makes no system call. Returns NULL if the ring is full. */
const struct sync_job *syncer_add(struct syncer *syncer, struct sync_job job);
/* Tells the worker of new jobs, and returns a finished one, valid until the next add; or NULL. */
const struct sync_job *syncer_poll(struct syncer *syncer);

static inline bool
syncer_is_busy(const struct syncer *syncer)
{
	return syncer->reaped != syncer->added;
}

#endif
