/* SPDX-License-Identifier: BSD-3-Clause */
/* The device list, and contexts with the objects that they own. */
#include "verbs_objects.h"

/*
 * Vendors' libraries, such as libmlx5, compare a pointer behind the public struct with their own to
 * tell whether a device is theirs.
 */
static struct {
	struct ibv_device verbs;
	void *provider[8];
} the_device = { .verbs = {
			 .node_type = IBV_NODE_CA,
			 .transport_type = IBV_TRANSPORT_IB,
			 .name = DEVICE_NAME,
			 .dev_name = VERBS_NODE_NAME,
			 .dev_path = "/sys/class/infiniband_verbs/" VERBS_NODE_NAME,
			 .ibdev_path = "/sys/class/infiniband/" DEVICE_NAME,
		 } };

INTERPOSED struct ibv_device **
ibv_get_device_list(int *num_devices)
{
	struct ibv_device **list = calloc(2, sizeof(*list));

	if (list)
		list[0] = &the_device.verbs;
	if (num_devices)
		*num_devices = list ? 1 : 0;
	return list;
}

INTERPOSED void
ibv_free_device_list(struct ibv_device **list)
{
	free(list);
}

INTERPOSED const char *
ibv_get_device_name(struct ibv_device *device)
{
	return device->name;
}

/* The index is the kernel's, which has none for us. */
INTERPOSED int
ibv_get_device_index(struct ibv_device *device)
{
	(void)device;
	return -1;
}

/* Memory is never pinned, so a fork() cannot take a page away from its region. */
INTERPOSED int
ibv_fork_init(void)
{
	return 0;
}

INTERPOSED enum ibv_fork_status
ibv_is_fork_initialized(void)
{
	return IBV_FORK_UNNEEDED;
}

struct uroce_device *
native_device(const struct ibv_context *context)
{
	return context_of(context)->device;
}

static bool
has_vlan(struct uroce_device *device)
{
	struct uroce_port_attr port = { .size = sizeof(port) };

	return !uroce.query_port(device, &port) && port.vlan_id;
}

static void
install_calls(struct verbs_context *calls)
{
	calls->sz = sizeof(*calls);
	install_channel_calls(calls);
	install_cq_calls(calls);
	install_domain_calls(calls);
	install_memory_calls(calls);
	install_post_calls(calls);
	install_qp_calls(calls);
	install_query_calls(calls);
	install_srq_calls(calls);
	install_xrc_calls(calls);
}

INTERPOSED struct ibv_context *
ibv_open_device(struct ibv_device *device)
{
	if (device != &the_device.verbs)
		return refuse_null(ENODEV);

	struct uroce_device *native = library_device();
	struct context *context = native ? calloc(1, sizeof(*context)) : NULL;

	if (!context)
		return NULL;
	context->device = native;
	context->process = getpid();
	context->has_vlan = has_vlan(native);
	if (events_open(context)) {
		free(context);
		return NULL;
	}
	context->verbs.context = (struct ibv_context){
		.device = device,
		.cmd_fd = context->events.fd, /* programs dup() it, for an import that then fails */
		.async_fd = context->events.fd,
		.num_comp_vectors = 1,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.abi_compat = __VERBS_ABI_IS_EXTENDED,
	};
	install_calls(&context->verbs);
	return &context->verbs.context;
}

void *
context_adopt(struct ibv_context *context, enum object_kind kind, struct owned *owned, void *object)
{
	owned->object = object;
	pthread_mutex_lock(&context->mutex);
	LIST_INSERT_HEAD(&context_of(context)->objects[kind], owned, in_context);
	pthread_mutex_unlock(&context->mutex);
	return object;
}

int
context_release(struct ibv_context *context, struct owned *owned, int native_result)
{
	if (native_result)
		return library_failed(native_result);
	pthread_mutex_lock(&context->mutex);
	LIST_REMOVE(owned, in_context);
	pthread_mutex_unlock(&context->mutex);
	free(owned->object);
	return 0;
}

static int
destroy_object(enum object_kind kind, void *object)
{
	switch (kind) {
	case OBJECT_QP:
		return ibv_destroy_qp(object);
	case OBJECT_MW:
		return ibv_dealloc_mw(object);
	case OBJECT_MR:
		return ibv_dereg_mr(object);
	case OBJECT_AH:
		return ibv_destroy_ah(object);
	case OBJECT_SRQ:
		return ibv_destroy_srq(object);
	case OBJECT_CQ:
		return ibv_destroy_cq(object);
	case OBJECT_XRCD:
		return ibv_close_xrcd(object);
	case OBJECT_PD:
		return ibv_dealloc_pd(object);
	default:
		return ibv_dealloc_td(object);
	}
}

/* As the kernel does: or peers could go on writing to memory that the program has freed. */
static int
destroy_objects(struct context *context)
{
	int error = 0;

	context->is_closing = true;
	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
		while (!error && !LIST_EMPTY(&context->objects[kind]))
			error = destroy_object(kind, LIST_FIRST(&context->objects[kind])->object);
	context->is_closing = false;
	return error;
}

/* After fork() the objects stay the parent's, and the child's copies still point to the context. */
INTERPOSED int
ibv_close_device(struct ibv_context *verbs)
{
	struct context *context = context_of(verbs);
	const bool is_inherited = context->process != getpid();

	if (!is_inherited && destroy_objects(context))
		return -1;
	events_close(context);
	if (!is_inherited)
		free(context);
	return 0;
}
