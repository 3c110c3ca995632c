/* SPDX-License-Identifier: BSD-3-Clause */
/* The threads that run a pipeline when the application does not. */
#include "base/thread.h"
#include "base/error.h"
#include "pipeline/pipeline.h"

#include <sys/eventfd.h>
#include <time.h>

enum {
	/* A round by the application this recent means that it is polling for itself. */
	CALLER_ACTIVE_NS = 20000,
	/* After traffic the helper keeps polling this long, since more tends to follow. */
	LINGER_NS = 200000,
};

static bool
keeps_running(struct pipeline *pipeline)
{
	return !atomic_load_explicit(&pipeline->stopping, memory_order_relaxed);
}

/* It holds the token from pipeline_start() on. */
static void *
run_dedicated(void *argument)
{
	struct pipeline *pipeline = argument;

	while (keeps_running(pipeline)) {
		if (!pipeline_round(pipeline))
			rte_pause();
		pipeline_serve_call(pipeline);
	}
	return NULL;
}

static bool
is_recent(struct pipeline *pipeline, uint64_t time_ns, int64_t limit_ns)
{
	return (int64_t)(pipeline->link->ops->now_ns(pipeline->link) - time_ns) < limit_ns;
}

/* Virtual ports have no receive interrupt, so an idle helper naps. */
static void *
run_helper(void *argument)
{
	struct pipeline *pipeline = argument;
	uint64_t own_round_ns = 0;
	long nap_ns = FIRST_NAP_NS;

	while (keeps_running(pipeline)) {
		const uint64_t round_ns = pipeline->last_round_ns;

		if (round_ns == own_round_ns || !is_recent(pipeline, round_ns, CALLER_ACTIVE_NS)) {
			const int moved = pipeline_try_run(pipeline);

			own_round_ns = pipeline->last_round_ns;
			if (moved || is_recent(pipeline, pipeline->last_traffic_ns, LINGER_NS)) {
				nap_ns = FIRST_NAP_NS;
				if (!moved)
					sched_yield();
				continue;
			}
		}
		nanosleep(&(struct timespec){ .tv_nsec = nap_ns }, NULL);
		nap_ns = RTE_MIN(nap_ns * 2, (long)LAST_NAP_NS);
	}
	return NULL;
}

static int
start_watch(struct pipeline *pipeline, const cpu_set_t *cores)
{
	pipeline->watch.bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (pipeline->watch.bell < 0)
		return error_set(errno, "no descriptor for the helper thread: %s", strerror(errno));
	return thread_start(&pipeline->thread, "uroce-helper", cores, watch_run, pipeline);
}

static int
start_thread(struct pipeline *pipeline, const cpu_set_t *cores)
{
	const bool is_dedicated = pipeline->mode == UROCE_MODE_DEDICATED;

	if (!is_dedicated && pipeline->link->sockets)
		return start_watch(pipeline, cores);
	pipeline->token = is_dedicated;
	return thread_start(&pipeline->thread, is_dedicated ? "uroce-pipeline" : "uroce-helper",
			    cores, is_dedicated ? run_dedicated : run_helper, pipeline);
}

int
pipeline_start(struct pipeline *pipeline, const cpu_set_t *cores)
{
	if (pipeline->mode == UROCE_MODE_EMBEDDED)
		return 0;

	const int error = start_thread(pipeline, cores);

	pipeline->has_thread = !error;
	return error;
}

void
pipeline_stop(struct pipeline *pipeline)
{
	if (!pipeline->has_thread)
		return;
	pipeline->stopping = true;
	if (pipeline->watch.bell >= 0)
		eventfd_write(pipeline->watch.bell, 1);
	pthread_join(pipeline->thread, NULL);
}
