/* SPDX-License-Identifier: BSD-3-Clause */
#include "io.h"

#include "controller.h"
#include "transfer.h"

#include <string.h>

static struct store *
store_of(const struct command *command)
{
	return &command->queue->target->subsystem.stores[command->request.nsid - 1];
}

static void
start_job(struct command *command, enum job_kind kind,
	  void (*finish)(struct job *, enum nvme_status))
{
	command->job = (struct job){
		.kind = kind,
		.is_durable = le16toh(command->nvme.io.control) & NVME_FORCE_UNIT_ACCESS,
		.length = command->request.length,
		.offset = command->request.offset,
		.data = command->data,
		.finish = finish,
	};
	command->queue->jobs++;
	command->queue->target->jobs++;
	store_start(store_of(command), &command->job);
}

static struct command *
end_job(struct job *job)
{
	struct command *command = (struct command *)((char *)job - offsetof(struct command, job));

	command->queue->jobs--;
	command->queue->target->jobs--;
	return command;
}

static void
respond(struct job *job, enum nvme_status status)
{
	transfer_respond(end_job(job), status);
}

/* A namespace that fails does not keep the others from being synced. */
static void
sync_next(struct job *job, enum nvme_status status)
{
	struct command *command = end_job(job);

	if (status)
		command->status = status;
	if (subsystem_has(&command->queue->target->subsystem, ++command->request.nsid))
		start_job(command, JOB_SYNC, sync_next);
	else
		command->synced(command, command->status);
}

void
io_sync_all(struct command *command, command_end_fn *synced)
{
	command->synced = synced;
	command->status = NVME_SUCCESS;
	command->request.nsid = 1;
	start_job(command, JOB_SYNC, sync_next);
}

/*
 * The link reads RAM in place, for as long as the WRITE takes. A write to the same blocks in that
 * time may show in some packets and not in others, or spoil the ICRC of one that waits for the
 * link, which is then sent again with the new bytes. We accept both: NVMe does not order commands
 * that overlap, no file system relies on what such a read gets, and the cure is a copy of every
 * read.
 */
static inline void
read_blocks(struct command *command)
{
	const struct store *store = store_of(command);

	if (!store->memory) {
		start_job(command, JOB_READ, respond);
		return;
	}
	command->data = store->memory + command->request.offset;
	command->lkey = store->lkey;
	transfer_respond(command, NVME_SUCCESS);
}

/* RAM is not the READ's destination, or a host that vanished would leave half a block. */
static void
write_blocks(struct command *command)
{
	const struct request *request = &command->request;
	const struct store *store = store_of(command);
	const struct queue *queue = command->queue;

	if (store->memory) {
		memcpy(store->memory + request->offset, command->data, request->length);
		transfer_respond(command, NVME_SUCCESS);
		return;
	}
	if (request->flow == DATA_IN_CAPSULE)
		command->data = memcpy(queue->capsule_data +
					       (command - queue->commands) * MAX_IN_CAPSULE_BYTES,
				       command->data, request->length);
	start_job(command, JOB_WRITE, respond);
}

static inline void
count(struct traffic *traffic, const struct command *command)
{
	traffic->commands++;
	traffic->bytes += command->request.length;
}

void
io_execute(struct command *command)
{
	struct controller *controller = command->queue->controller;

	switch (command->nvme.opcode) {
	case NVME_IO_READ:
		count(&controller->reads, command);
		read_blocks(command);
		break;
	case NVME_IO_WRITE:
		count(&controller->writes, command);
		write_blocks(command);
		break;
	case NVME_IO_WRITE_ZEROES:
		start_job(command, JOB_ZERO, respond);
		break;
	default:
		if (command->request.nsid == NVME_ALL_NAMESPACES)
			io_sync_all(command, transfer_respond);
		else
			start_job(command, JOB_SYNC, respond);
	}
}
