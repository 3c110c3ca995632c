/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory that suits a device. */
#include "verbs/device.h"

#include <numa.h>
#include <rte_malloc.h>
#include <sys/mman.h>
#include <unistd.h>

void *
uroce_alloc_buffer(struct uroce_device *device, size_t length)
{
	const int node = device->link->numa_node;
	void *buffer = NULL;

	if (!length)
		return error_null(EINVAL, "the buffer's length is 0");
	if (device_has_hugepages(device))
		buffer = rte_zmalloc_socket(NULL, length, getpagesize(), node);
	if (buffer)
		return buffer;
	buffer = node == SOCKET_ID_ANY ? numa_alloc(length) : numa_alloc_onnode(length, node);
	if (!buffer)
		return error_null(ENOMEM, "no memory for a buffer of %zu bytes", length);
	madvise(buffer, length, MADV_HUGEPAGE);
	return buffer;
}

void
uroce_free_buffer(struct uroce_device *device, void *buffer, size_t length)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list(buffer);

	(void)device;
	if (list && !list->external)
		rte_free(buffer);
	else if (buffer)
		numa_free(buffer, length);
}
