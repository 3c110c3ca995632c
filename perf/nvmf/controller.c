/* SPDX-License-Identifier: BSD-3-Clause */
#include "controller.h"

#include "../tool.h"

#include <stdio.h>
#include <sys/random.h>

enum {
	/* The smallest admin queue has 32 entries. */
	ADMIN_DEPTH = 31,
	STATUS_LIMIT_S = 30,
};

static struct sgl
page_sgl(const struct controller *controller, uint32_t length)
{
	return sgl_keyed(controller->page.bytes, length, controller->page.rkey);
}

/* It asks for no keep-alive timer: the connection manager notices if either end dies. */
static uint16_t
connect_queue(struct controller *controller, struct queue *queue, struct connect_data *data)
{
	const struct command command = {
		.opcode = NVME_FABRICS,
		.nsid = htole32(FABRICS_CONNECT),
		.sgl = page_sgl(controller, sizeof(*data)),
		.cdw10 = htole32((uint32_t)queue->qid << 16),
		.cdw11 = htole32(queue->depth),
	};

	data->controller_id = htole16(queue->qid ? controller->id : ANY_CONTROLLER);
	memcpy(controller->page.bytes, data, sizeof(*data));
	return (uint16_t)queue_execute(queue, command, "connect to the subsystem");
}

static uint64_t
get_property(struct controller *controller, uint32_t offset)
{
	const struct command command = {
		.opcode = NVME_FABRICS,
		.nsid = htole32(FABRICS_PROPERTY_GET),
		.cdw10 = htole32(offset == PROPERTY_CAP ? PROPERTY_IS_64_BITS : 0),
		.cdw11 = htole32(offset),
	};

	return queue_execute(&controller->admin, command, "read a property");
}

/* Sets the configuration, and waits for a bit of the status. */
static void
configure(struct controller *controller, uint32_t configuration, uint32_t status, const char *what)
{
	struct uroce_device *device = controller->fabric.device;
	const uint64_t limit_ns = uroce_device_time_ns(device) + STATUS_LIMIT_S * NS_PER_S;
	const struct command command = {
		.opcode = NVME_FABRICS,
		.nsid = htole32(FABRICS_PROPERTY_SET),
		.cdw11 = htole32(PROPERTY_CC),
		.cdw12 = htole32(configuration),
	};

	queue_execute(&controller->admin, command, what);
	while (!(get_property(controller, PROPERTY_CSTS) & status))
		if (uroce_device_time_ns(device) > limit_ns)
			fail("cannot %s within %d s", what, STATUS_LIMIT_S);
}

static const void *
identify(struct controller *controller, uint32_t kind, uint32_t nsid, const char *what)
{
	const struct command command = {
		.opcode = NVME_IDENTIFY,
		.nsid = htole32(nsid),
		.sgl = page_sgl(controller, controller->page.length),
		.cdw10 = htole32(kind),
	};

	queue_execute(&controller->admin, command, what);
	return controller->page.bytes;
}

static void
learn_limits(struct controller *controller, uint64_t capabilities)
{
	const struct controller_identity *identity =
		identify(controller, IDENTIFY_CONTROLLER, 0, "identify the controller");
	const unsigned int shift = 12 + (capabilities >> 48 & 0xf) + identity->mdts;
	const uint64_t capsule = le32toh(identity->ioccsz) * UINT64_C(16);

	controller->largest_transfer =
		identity->mdts && shift < 64 ? UINT64_C(1) << shift : UINT64_MAX;
	if (!identity->icdoff && capsule > sizeof(struct command))
		controller->capsule_room = capsule - sizeof(struct command);
}

static void
learn_namespace(struct controller *controller)
{
	const struct namespace_identity *identity = identify(
		controller, IDENTIFY_NAMESPACE, controller->nsid, "identify the namespace");
	const unsigned int format = identity->flbas & 0xf, shift = identity->lbaf[format].lbads;

	if (!identity->nsze)
		fail("the subsystem has no namespace %u", controller->nsid);
	if (identity->lbaf[format].ms || shift < 9 || shift > 20)
		fail("namespace %u has metadata, or an odd block size", controller->nsid);
	controller->block_shift = shift;
	controller->namespace_bytes = le64toh(identity->nsze) << shift;
}

static void
open_fabric(struct fabric *fabric, const struct options *options)
{
	fabric->device = open_device(options->spec);
	fabric->pd = check_made(uroce_alloc_pd(fabric->device), "allocate a protection domain");
	fabric->channel = check_made(uroce_create_cm_channel(), "create a CM channel");
	fabric->target = options->target;
	wait_for_link(fabric->device);
}

void
controller_open(struct controller *controller, const struct options *options)
{
	const struct command one_io_queue = { .opcode = NVME_SET_FEATURES,
					      .cdw10 = htole32(FEATURE_QUEUE_COUNT) };
	struct fabric *fabric = &controller->fabric;
	struct connect_data data = { 0 };

	if (getrandom(data.host_id, sizeof(data.host_id), 0) < 0)
		fail("cannot draw a host identifier");
	snprintf(data.subsystem_nqn, sizeof(data.subsystem_nqn), "%s", options->nqn);
	snprintf(data.host_nqn, sizeof(data.host_nqn), "%s", options->host_nqn);

	*controller = (struct controller){ .nsid = options->nsid };
	open_fabric(fabric, options);
	controller->page = region_create(fabric, sizeof(struct controller_identity),
					 UROCE_ACCESS_REMOTE_READ | UROCE_ACCESS_REMOTE_WRITE);
	queue_open(&controller->admin, fabric, 0, ADMIN_DEPTH, 0);
	controller->id = connect_queue(controller, &controller->admin, &data);

	const uint64_t capabilities = get_property(controller, PROPERTY_CAP);
	const uint16_t largest_depth = (uint16_t)capabilities;

	if (options->depth > largest_depth)
		fail("the target allows a --depth of at most %u", largest_depth);
	configure(controller, CC_ENABLED, CSTS_READY, "enable the controller");
	learn_limits(controller, capabilities);
	learn_namespace(controller);
	queue_execute(&controller->admin, one_io_queue, "ask for an I/O queue");
	queue_open(&controller->io, fabric, 1, options->depth, controller->id);
	connect_queue(controller, &controller->io, &data);
}

void
controller_flush(struct controller *controller)
{
	const struct command command = { .opcode = NVME_FLUSH, .nsid = htole32(controller->nsid) };

	queue_execute(&controller->io, command, "flush");
}

void
controller_close(struct controller *controller)
{
	struct fabric *fabric = &controller->fabric;

	queue_close(&controller->io);
	configure(controller, CC_ENABLED | CC_SHUT_DOWN, CSTS_SHUT_DOWN,
		  "shut the controller down");
	queue_close(&controller->admin);
	region_destroy(fabric, &controller->page);
	check(uroce_destroy_cm_channel(fabric->channel), "destroy the CM channel");
	check(uroce_dealloc_pd(fabric->pd), "free the protection domain");
	check(uroce_close_device(fabric->device), "close the device");
}
