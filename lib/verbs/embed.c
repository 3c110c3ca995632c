/* SPDX-License-Identifier: BSD-3-Clause */
/* Devices on the application's own port. */
#include "ethdev/borrowed.h"
#include "verbs/device.h"
#include "verbs/open_link.h"

static int
check_attr(const struct uroce_embed_attr *attr)
{
	if (attr->flags & ~UROCE_EMBED_SHARED_ADDRESS)
		return error_set(EINVAL, "flags is %#x; give a set of uroce_embed_flags",
				 attr->flags);
	if (attr->pipelines > SPEC_MAX_PIPELINES)
		return error_set(EINVAL, "pipelines is %u; give at most %d", attr->pipelines,
				 SPEC_MAX_PIPELINES);
	if (!attr->queues)
		return error_set(EINVAL, "queues is NULL; name the port's queues and a pool there");

	uint32_t reserved = attr->reserved | attr->queues->reserved;

	for (uint16_t i = 1; i < attr->pipelines; i++)
		reserved |= attr->queues[i].reserved;
	if (reserved)
		return error_set(EINVAL, "a reserved field is not 0; clear the structs first");
	return 0;
}

struct uroce_device *
uroce_open_port(const struct uroce_embed_attr *given)
{
	struct uroce_embed_attr attr;
	struct spec spec;

	if (SIZED_READ(&attr, given, struct uroce_embed_attr, context) || check_attr(&attr) ||
	    spec_parse_keys(attr.spec, &spec))
		return NULL;
	if (attr.pipelines)
		spec.pipelines = attr.pipelines;

	struct link *link = borrowed_open(attr.port_id, attr.queues, &spec,
					  attr.flags & UROCE_EMBED_SHARED_ADDRESS);
	struct uroce_device *device = link ? device_open_link(link, UROCE_MODE_EMBEDDED) : NULL;

	if (device) {
		device->borrows_port = true;
		device->on_frames = attr.on_frames;
		device->frames_context = attr.context;
	}
	return device;
}

int
uroce_send_frames(struct uroce_device *device, uint32_t pipeline, struct rte_mbuf **frames,
		  uint16_t count)
{
	if (!device->borrows_port)
		return error_set(
			EINVAL,
			"the device's port is uroce's own; to share one, use uroce_open_port()");

	const int error = device_check_pipeline(device, pipeline);

	return error ? error : pipeline_try_send(&device->pipelines[pipeline], frames, count);
}
