/* SPDX-License-Identifier: BSD-3-Clause */
#include "admin.h"

#include "controller.h"
#include "pages.h"
#include "transfer.h"

enum feature {
	FEATURE_WRITE_CACHE = 0x06,
	FEATURE_QUEUE_COUNT = 0x07,
	FEATURE_ASYNC_EVENTS = 0x0b,
	FEATURE_KEEP_ALIVE = 0x0f,
};

#define FEATURE_SAVE (UINT32_C(1) << 31)

enum {
	FEATURE_SELECT = 7 << 8,
	/* Submission and completion queues, each less one. */
	QUEUE_COUNTS = (MAX_IO_QUEUES - 1) << 16 | (MAX_IO_QUEUES - 1),
	ABORT_NOT_DONE = 1,
};

static bool
has_feature(const struct controller *controller, uint8_t feature)
{
	return feature == FEATURE_ASYNC_EVENTS || feature == FEATURE_KEEP_ALIVE ||
	       (!controller->is_discovery &&
		(feature == FEATURE_WRITE_CACHE || feature == FEATURE_QUEUE_COUNT));
}

static enum nvme_status
get_feature(const struct controller *controller, struct command *command)
{
	const uint32_t selector = le32toh(command->nvme.dword10);
	const uint8_t feature = selector;

	if (!has_feature(controller, feature) || selector & FEATURE_SELECT)
		return NVME_INVALID_FIELD;
	if (feature == FEATURE_WRITE_CACHE)
		command->result = 1;
	else if (feature == FEATURE_QUEUE_COUNT)
		command->result = QUEUE_COUNTS;
	else if (feature == FEATURE_ASYNC_EVENTS)
		command->result = controller->async_event_mask;
	else
		command->result = controller->keep_alive_ms;
	return NVME_SUCCESS;
}

/* Every host is granted the most, since a queue costs nothing until it is connected. */
static enum nvme_status
set_queue_count(const struct controller *controller, struct command *command, uint32_t counts)
{
	if ((uint16_t)counts == UINT16_MAX || counts >> 16 == UINT16_MAX)
		return NVME_INVALID_FIELD;
	for (int qid = 1; qid <= MAX_IO_QUEUES; qid++)
		if (controller->queues[qid])
			return NVME_SEQUENCE_ERROR;
	command->result = QUEUE_COUNTS;
	return NVME_SUCCESS;
}

static enum nvme_status
set_feature(struct controller *controller, struct command *command)
{
	const uint32_t selector = le32toh(command->nvme.dword10);
	const uint32_t value = le32toh(command->nvme.dword11);
	const uint8_t feature = selector;

	if (!has_feature(controller, feature))
		return NVME_INVALID_FIELD;
	if (selector & FEATURE_SAVE)
		return NVME_FEATURE_NOT_SAVEABLE;
	if (feature == FEATURE_WRITE_CACHE)
		return value & 1 ? NVME_SUCCESS : NVME_FEATURE_NOT_CHANGEABLE;
	if (feature == FEATURE_QUEUE_COUNT)
		return set_queue_count(controller, command, value);
	if (feature == FEATURE_ASYNC_EVENTS)
		controller->async_event_mask = value;
	else
		controller->keep_alive_ms = value;
	return NVME_SUCCESS;
}

/* Nothing ever changes that an event could report, so the request is only counted. */
static void
await_event(struct controller *controller, struct command *command)
{
	if (controller->async_events == MAX_ASYNC_EVENTS) {
		transfer_respond(command, NVME_ASYNC_EVENT_LIMIT);
		return;
	}
	controller->async_events++;
	transfer_forget(command);
}

void
admin_execute(struct command *command)
{
	struct controller *controller = command->queue->controller;
	enum nvme_status status = NVME_SUCCESS;

	switch (command->nvme.opcode) {
	case NVME_ADMIN_GET_LOG:
		status = pages_get_log(command);
		break;
	case NVME_ADMIN_IDENTIFY:
		status = pages_identify(command);
		break;
	case NVME_ADMIN_ABORT:
		command->result = ABORT_NOT_DONE;
		break;
	case NVME_ADMIN_SET_FEATURES:
		status = set_feature(controller, command);
		break;
	case NVME_ADMIN_GET_FEATURES:
		status = get_feature(controller, command);
		break;
	case NVME_ADMIN_ASYNC_EVENT:
		await_event(controller, command);
		return;
	default:
		/* Keep Alive has done its work by arriving. */
		break;
	}
	transfer_respond(command, status);
}
