/* SPDX-License-Identifier: BSD-3-Clause */
/* Protection domains and memory regions. */
#include "verbs/device.h"

#include <stdlib.h>

enum {
	NEEDS_LOCAL_WRITE = UROCE_ACCESS_REMOTE_WRITE | UROCE_ACCESS_REMOTE_ATOMIC,
	KNOWN_ACCESS = NEEDS_LOCAL_WRITE | UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_REMOTE_READ |
		       UROCE_ACCESS_RELAXED_ORDERING | UROCE_ACCESS_STABLE,
};

struct uroce_pd *
uroce_alloc_pd(struct uroce_device *device)
{
	struct uroce_pd *pd = calloc(1, sizeof(*pd));

	if (!pd)
		return error_null(ENOMEM, "no memory for a protection domain");
	pd->device = device;
	pd->keys = &device->keys;
	device->users++;
	return pd;
}

int
uroce_dealloc_pd(struct uroce_pd *pd)
{
	if (pd->users)
		return error_set(
			EBUSY,
			"the protection domain still has %u regions and QPs; free them first",
			pd->users);
	pd->device->users--;
	free(pd);
	return 0;
}

static int
check_region(void *addr, size_t length, unsigned int access)
{
	if (access & ~KNOWN_ACCESS)
		return error_set(EINVAL, "access has the unknown flags %#x",
				 access & ~KNOWN_ACCESS);
	if (access & NEEDS_LOCAL_WRITE && !(access & UROCE_ACCESS_LOCAL_WRITE))
		return error_set(EINVAL,
				 "remote writes and atomics need UROCE_ACCESS_LOCAL_WRITE too");
	if (!length)
		return error_set(EINVAL,
				 "the region's length is 0; an empty message needs no region");
	return region_prepare(addr, length, access);
}

static int
issue_key(void *argument)
{
	struct uroce_mr *mr = argument;
	const int id = id_table_add(&mr->pd->device->keys, mr);

	if (id < 0)
		return error_set(ENOMEM, "no room for another region; max_mr is %d", ID_TABLE_MAX);
	mr->key = (uint32_t)id << KEY_ID_SHIFT | arc4random_uniform(1 << KEY_ID_SHIFT);
	return 0;
}

static void
free_region(struct uroce_mr *mr)
{
	struct link *link = mr->pd->device->link;

	if (mr->is_mapped && link->ops->map)
		link->ops->unmap(link, &mr->mapping);
	mr->pd->users--;
	free(mr);
}

struct uroce_mr *
uroce_reg_mr(struct uroce_pd *pd, void *addr, size_t length, unsigned int access)
{
	struct link *link = pd->device->link;

	if (check_region(addr, length, access))
		return NULL;

	struct uroce_mr *mr = malloc(sizeof(*mr));

	if (!mr)
		return error_null(ENOMEM, "no memory for a region");
	*mr = (struct uroce_mr){
		.pd = pd, .base = addr, .iova = (uintptr_t)addr, .length = length, .access = access
	};
	mr->is_mapped = !link->ops->map || link->ops->map(link, addr, length, &mr->mapping);
	pd->users++;
	if (pipeline_call(&pd->device->pipeline, issue_key, mr)) {
		free_region(mr);
		errno = ENOMEM;
		return NULL;
	}
	return mr;
}

static int
revoke_key(void *argument)
{
	struct uroce_mr *mr = argument;
	struct uroce_device *device = mr->pd->device;

	if (id_table_find(&device->keys, mr->key >> KEY_ID_SHIFT) == mr)
		id_table_remove(&device->keys, mr->key >> KEY_ID_SHIFT);
	if (mr->pins)
		pipeline_release_memory(&device->pipeline);
	return mr->pins ? error_set(EBUSY, "the link has not let go of the region; try again") : 0;
}

int
uroce_dereg_mr(struct uroce_mr *mr)
{
	const int error = device_call_patiently(mr->pd->device, revoke_key, mr);

	if (!error)
		free_region(mr);
	return error;
}

uint32_t
uroce_mr_lkey(const struct uroce_mr *mr)
{
	return mr->key;
}

uint32_t
uroce_mr_rkey(const struct uroce_mr *mr)
{
	return mr->key;
}
