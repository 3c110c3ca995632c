/* SPDX-License-Identifier: BSD-3-Clause */
#include "memory/sync.h"

#include "base/thread.h"
#include "memory/mapping.h"

#include <unistd.h>

static void *
work(void *argument)
{
	struct syncer *syncer = argument;

	for (;;) {
		if (sem_wait(&syncer->jobs_waiting))
			continue;
		if (syncer->stopping)
			return NULL;

		struct sync_job *job = &syncer->jobs[syncer->finished % SYNC_JOBS];

		job->error = mapping_sync(job->data, job->length);
		syncer->finished++;
	}
}

int
syncer_start(struct syncer *syncer)
{
	if (syncer->is_running)
		return 0;
	sem_init(&syncer->jobs_waiting, 0, 0);

	cpu_set_t cores = { 0 }; /* the process's, as this may be a pipeline's pinned thread */

	sched_getaffinity(getpid(), sizeof(cores), &cores);

	const int error = thread_start(&syncer->worker, "uroce-sync", &cores, work, syncer);

	syncer->is_running = !error;
	return error;
}

void
syncer_stop(struct syncer *syncer)
{
	if (!syncer->is_running)
		return;
	syncer->stopping = true;
	sem_post(&syncer->jobs_waiting);
	pthread_join(syncer->worker, NULL);
}

const struct sync_job *
syncer_add(struct syncer *syncer, struct sync_job job)
{
	if (syncer->added - syncer->reaped == SYNC_JOBS)
		return NULL;

	struct sync_job *slot = &syncer->jobs[syncer->added++ % SYNC_JOBS];

	*slot = job;
	job.mr->syncs++;
	return slot;
}

const struct sync_job *
syncer_poll(struct syncer *syncer)
{
	for (; syncer->announced != syncer->added; syncer->announced++)
		sem_post(&syncer->jobs_waiting);
	if (syncer->reaped == syncer->finished)
		return NULL;

	struct sync_job *job = &syncer->jobs[syncer->reaped++ % SYNC_JOBS];

	job->mr->syncs--;
	if (job->error)
		job->mr->sync_error = job->error;
	job->error = job->mr->sync_error;
	return job;
}
