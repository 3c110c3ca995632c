/* SPDX-License-Identifier: BSD-3-Clause */
/* The pipelines of one device: starting and ending them together, and calls on several. */
#include "base/error.h"
#include "pipeline/pipeline.h"

#include <uroce/event.h>

int
crew_init(struct crew *crew, struct pipeline *pipelines, struct link *link, enum uroce_mode mode)
{
	int error = 0;

	crew->pipelines = pipelines;
	crew->count = link_count_queues(link);
	for (uint32_t i = 0; link; link = link->next_queue)
		error |= pipeline_init(crew, i++, link, mode);

	const int no_events = event_queue_init(&crew->events);

	if (no_events)
		return no_events;
	crew->events.early_types =
		1 << UROCE_EVENT_COMM_EST | 1 << UROCE_EVENT_SQ_DRAINED | 1 << UROCE_EVENT_PATH_MIG;
	/* A stranger's packets raise that one, and must not fill the memory. */
	crew->events.repeated_types = ~(1U << UROCE_EVENT_PATH_MIG_ERR);
	if (error || id_table_init(&crew->keys) || id_table_init(&crew->handles))
		return error_set(ENOMEM, "no memory for a pipeline");
	crew_share_keys(crew);
	return 0;
}

/* With a core for each pipeline, each gets its own. */
static cpu_set_t
cores_of(const struct crew *crew, const cpu_set_t *cores, uint32_t index)
{
	cpu_set_t own;
	int core = 0;

	if (crew->count == 1 || (uint32_t)CPU_COUNT(cores) < crew->count)
		return *cores;
	while (!CPU_ISSET(core, cores) || index--)
		core++;
	CPU_ZERO(&own);
	CPU_SET(core, &own);
	return own;
}

int
crew_start(struct crew *crew, const cpu_set_t *cores)
{
	int error = 0;

	for (uint32_t i = 0; i < crew->count && !error; i++) {
		const cpu_set_t own = cores_of(crew, cores, i);

		error = pipeline_start(&crew->pipelines[i], &own);
	}
	return error;
}

void
crew_free(struct crew *crew)
{
	for (uint32_t i = 0; i < crew->count; i++)
		pipeline_stop(&crew->pipelines[i]);
	for (uint32_t i = 0; i < crew->count; i++)
		pipeline_free(&crew->pipelines[i]);
	for (uint32_t i = 0; i < crew->count; i++)
		handover_free(&crew->pipelines[i]);
	event_queue_free(&crew->events);
	id_table_free(&crew->handles);
	id_table_free(&crew->keys);
}

struct descent {
	struct crew *crew;
	uint32_t rest;
	int (*function)(void *argument);
	void *argument;
};

static int
descend(void *argument)
{
	struct descent *descent = argument;
	struct pipeline *next = &descent->crew->pipelines[__builtin_ctz(descent->rest)];

	descent->rest &= descent->rest - 1;
	return descent->rest ? pipeline_call(next, descend, descent)
			     : pipeline_call(next, descent->function, descent->argument);
}

int
crew_call(struct crew *crew, uint32_t set, int (*function)(void *argument), void *argument)
{
	return set ? descend(&(struct descent){ crew, set, function, argument })
		   : function(argument);
}

void
crew_share_keys(struct crew *crew)
{
	for (uint32_t i = 0; i < crew->count; i++)
		crew->views[i]->table = crew->keys;
}
