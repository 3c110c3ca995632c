/* SPDX-License-Identifier: BSD-3-Clause */
#include "load.h"

#include "../tool.h"
#include "pattern.h"

#include <inttypes.h>
#include <stdlib.h>

#define NOT_IN_FLIGHT UINT64_MAX

struct load {
	struct controller *controller;
	const struct options *options;
	/* How many commands cover the span. */
	uint64_t places;
	uint64_t issued, completed;

	/* A command's id chooses its part of these two. */
	struct region buffers;
	uint64_t *offsets;
	/* A stack, so that the buffer that is used next is the one last in the cache. */
	uint16_t *free_ids;
	unsigned int free_count;
};

static uint64_t *
buffer_of(const struct load *load, uint16_t id)
{
	return (uint64_t *)load->buffers.bytes + (size_t)id * load->options->size / 8;
}

static uint64_t
next_offset(struct load *load)
{
	uint64_t number = load->issued++;

	if (load->options->workload.is_random)
		number = pattern_mix(number + (load->options->seed << 40));
	return number % load->places * load->options->size;
}

static void
issue(struct load *load)
{
	struct controller *controller = load->controller;
	const uint32_t size = load->options->size;
	const bool writes = load->options->workload.writes;
	const bool in_capsule = writes && size <= controller->capsule_room;
	const uint16_t id = load->free_ids[--load->free_count];
	const uint64_t offset = next_offset(load), lba = offset >> controller->block_shift;
	uint64_t *buffer = buffer_of(load, id);
	const struct uroce_sge data = { (uintptr_t)buffer, size, load->buffers.lkey };
	struct command *command = queue_add(&controller->io, id, in_capsule ? &data : NULL);

	load->offsets[id] = offset;
	if (writes)
		pattern_fill(load->options->seed, offset, buffer, size);
	command->opcode = writes ? NVME_WRITE : NVME_READ;
	command->nsid = htole32(controller->nsid);
	command->sgl = in_capsule ? sgl_make(SGL_IN_CAPSULE, 0, size)
				  : sgl_keyed(buffer, size, load->buffers.rkey);
	command->cdw10 = htole32((uint32_t)lba);
	command->cdw11 = htole32(lba >> 32);
	command->cdw12 = htole32((size >> controller->block_shift) - 1);
}

static void
verify(const struct load *load, uint16_t id)
{
	const struct options *options = load->options;
	const uint32_t good = pattern_consume(options->seed, load->offsets[id], buffer_of(load, id),
					      options->size);

	if (good != options->size)
		fail("wrong data in the %d bytes at offset %" PRIu64
		     "; if they were never written with seed %" PRIu64
		     ", add --fill or --no-verify",
		     PATTERN_UNIT, load->offsets[id] + good, options->seed);
}

static void
complete(struct load *load, const struct response *response)
{
	const struct options *options = load->options;
	const uint16_t id = le16toh(response->id);
	const unsigned int status = response_status(response);

	if (id >= options->depth || load->offsets[id] == NOT_IN_FLIGHT)
		fail("the target has answered a command that was not in flight");
	if (status)
		fail("cannot %s at offset %" PRIu64 ": %s (status %#x)",
		     options->workload.writes ? "write" : "read", load->offsets[id],
		     status_text(status), status);
	if (options->verifies && !options->workload.writes)
		verify(load, id);
	load->offsets[id] = NOT_IN_FLIGHT;
	load->free_ids[load->free_count++] = id;
	load->completed++;
}

static uint64_t
run_timed(struct load *load)
{
	struct uroce_device *device = load->controller->fabric.device;
	struct queue *queue = &load->controller->io;
	const uint64_t duration_ns = load->options->duration_ns;
	const uint64_t start_ns = uroce_device_time_ns(device);
	uint64_t goal = duration_ns ? UINT64_MAX : load->places;
	struct response responses[QUEUE_BATCH];

	while (load->completed < goal) {
		while (load->issued < goal && load->free_count && queue_has_room(queue))
			issue(load);

		const unsigned int count = queue_poll(queue, responses);

		for (unsigned int i = 0; i < count; i++)
			complete(load, &responses[i]);
		if (count && duration_ns && uroce_device_time_ns(device) - start_ns >= duration_ns)
			goal = load->issued;
	}
	return uroce_device_time_ns(device) - start_ns;
}

struct tally
load_run(struct controller *controller, const struct options *options)
{
	struct load load = {
		.controller = controller,
		.options = options,
		.places = options->span / options->size,
		.buffers =
			region_create(&controller->fabric, (size_t)options->depth * options->size,
				      options->workload.writes ? UROCE_ACCESS_REMOTE_READ
							       : UROCE_ACCESS_REMOTE_WRITE),
		.offsets = calloc(options->depth, sizeof(*load.offsets)),
		.free_ids = calloc(options->depth, sizeof(*load.free_ids)),
	};

	if (!load.offsets || !load.free_ids)
		fail("out of memory");
	for (uint16_t id = 0; id < options->depth; id++) {
		load.offsets[id] = NOT_IN_FLIGHT;
		load.free_ids[load.free_count++] = id;
	}

	const uint64_t elapsed_ns = run_timed(&load);

	/* The response also acknowledges the last capsules, whose data is in the buffers. */
	if (options->workload.writes)
		controller_flush(controller);
	free(load.offsets);
	free(load.free_ids);
	region_destroy(&controller->fabric, &load.buffers);
	return (struct tally){ load.completed, elapsed_ns };
}
