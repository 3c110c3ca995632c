/* SPDX-License-Identifier: BSD-3-Clause */
/* The WRITEs, on one thread for each pipeline. */
#include "scale.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
	BATCH = 32,
	TURNS_PER_LOOK = 64,
};

/* Takes the allowed CPU of this rank, counting round if there are too few. */
static void
take_cpu(uint32_t rank)
{
	cpu_set_t cpus;
	int cpu = -1;

	sched_getaffinity(0, sizeof(cpus), &cpus);
	for (int left = (int)rank % CPU_COUNT(&cpus); left >= 0; left -= !!CPU_ISSET(cpu, &cpus))
		cpu++;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

/* Only its last request is signaled. */
static struct uroce_send_wr *
make_list(const struct worker *worker, struct uroce_sge *sge)
{
	const uint32_t length = worker->rig->options->list;
	struct uroce_send_wr *list = allocate(length, sizeof(*list));

	for (uint32_t i = 0; i < length; i++)
		list[i] = (struct uroce_send_wr){
			.next = i + 1 < length ? &list[i + 1] : NULL,
			.sg_list = sge,
			.num_sge = 1,
			.opcode = UROCE_WR_RDMA_WRITE,
			.send_flags = (i + 1 < length ? 0 : UROCE_SEND_SIGNALED) |
				      (sge->length <= LARGEST_INLINE ? UROCE_SEND_INLINE : 0),
			.wr.rdma = { (uintptr_t)worker->target, uroce_mr_rkey(worker->target_mr) },
		};
	return list;
}

/* Returns how many lists it has posted. */
static uint64_t
fill_queues(const struct worker *worker, const struct uroce_send_wr *list)
{
	const struct rig *rig = worker->rig;
	const struct options *options = rig->options;
	uint64_t posted = 0;

	for (uint32_t i = worker->pipeline; i < options->active; i += rig->pipelines)
		for (uint32_t left = options->depth / options->list; left; left--, posted++)
			check(uroce_post_send(rig->connections[i].sender, list, NULL), "post");
	return posted;
}

static int
run_round(const struct worker *worker, struct uroce_wc *wcs)
{
	const struct rig *rig = worker->rig;

	uroce_poll_pipeline(rig->near.device, worker->pipeline);
	if (rig->far.device != rig->near.device)
		uroce_poll_pipeline(rig->far.device, worker->pipeline);

	const int count = uroce_poll_cq(worker->cq, BATCH, wcs);

	check(count, "poll the CQ");
	for (int i = 0; i < count; i++)
		if (wcs[i].status != UROCE_WC_SUCCESS)
			fail("a WRITE has failed: %s", uroce_wc_status_str(wcs[i].status));
	return count;
}

static atomic_uint busy_workers;

static void *
work(void *argument)
{
	struct worker *worker = argument;
	struct uroce_device *device = worker->rig->near.device;
	const struct options *options = worker->rig->options;
	struct uroce_sge sge = { (uintptr_t)worker->source, options->size,
				 uroce_mr_lkey(worker->source_mr) };
	struct uroce_send_wr *list = make_list(worker, &sge);
	const uint64_t end_ns = uroce_device_time_ns(device) + worker->duration_ns;
	struct uroce_wc wcs[BATCH];
	bool goes_on = true;

	take_cpu(worker->pipeline);

	uint64_t posted = fill_queues(worker, list);

	for (uint64_t completed = 0, turn = 0; completed < posted; turn++) {
		const int count = run_round(worker, wcs);

		completed += count;
		if (turn % TURNS_PER_LOOK == 0)
			goes_on = uroce_device_time_ns(device) < end_ns;
		for (int i = 0; goes_on && i < count; i++, posted++)
			check(uroce_post_send(((struct connection *)wcs[i].qp_context)->sender,
					      list, NULL),
			      "post");
	}
	/* Another's packets may still come in on this pipeline. */
	for (busy_workers--; busy_workers; sched_yield())
		run_round(worker, wcs);
	worker->messages = posted * options->list;
	free(list);
	return NULL;
}

uint64_t
load_run(struct rig *rig, uint64_t duration_ns)
{
	struct worker *const end = rig->workers + rig->pipelines;
	const uint32_t size = rig->options->size;
	uint64_t messages = 0;

	busy_workers = rig->pipelines;
	for (struct worker *worker = rig->workers; worker < end; worker++) {
		arc4random_buf(worker->source, size);
		worker->duration_ns = duration_ns;
		if (pthread_create(&worker->thread, NULL, work, worker))
			fail("cannot start a thread");
	}
	for (struct worker *worker = rig->workers; worker < end; worker++) {
		pthread_join(worker->thread, NULL);
		if (memcmp(worker->source, worker->target, size))
			fail("the WRITEs have not left their data behind");
		messages += worker->messages;
	}
	return messages;
}
