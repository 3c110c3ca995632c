/* SPDX-License-Identifier: BSD-3-Clause */
#include "link/pool.h"

#include "base/error.h"
#include "link/link.h"

#include <rte_errno.h>
#include <rte_malloc.h>
#include <stdatomic.h>
#include <stdio.h>

/*
 * DPDK's caches belong to lcores, but a pipeline moves between ordinary threads. A plain stack
 * needs no atomics under the pipeline's token, and hands out the buffers that are still in cache.
 */
struct stack {
	unsigned int depth;
	void *objects[];
};

static int
stack_alloc(struct rte_mempool *pool)
{
	pool->pool_data = rte_zmalloc_socket(NULL, sizeof(struct stack) + pool->size * sizeof(void *),
					     RTE_CACHE_LINE_SIZE, pool->socket_id);
	return pool->pool_data ? 0 : -ENOMEM;
}

static void
stack_free(struct rte_mempool *pool)
{
	rte_free(pool->pool_data);
}

static int
stack_push(struct rte_mempool *pool, void *const *objects, unsigned int count)
{
	struct stack *stack = pool->pool_data;
	void **top = stack->objects + stack->depth;

	stack->depth += count;
	while (count--)
		*top++ = objects[count];
	return 0;
}

static int
stack_pop(struct rte_mempool *pool, void **objects, unsigned int count)
{
	struct stack *stack = pool->pool_data;
	void **top = stack->objects + stack->depth;

	if (count > stack->depth)
		return -ENOBUFS;
	stack->depth -= count;
	while (count--)
		*objects++ = *--top;
	return 0;
}

static unsigned int
stack_depth(const struct rte_mempool *pool)
{
	const struct stack *stack = pool->pool_data;

	return stack->depth;
}

static const struct rte_mempool_ops stack_ops = {
	.name = "uroce_stack",
	.alloc = stack_alloc,
	.free = stack_free,
	.enqueue = stack_push,
	.dequeue = stack_pop,
	.get_count = stack_depth,
};

RTE_MEMPOOL_REGISTER_OPS(stack_ops)

struct rte_mempool *
link_pool_create(unsigned int driver_mbufs, int numa_node)
{
	static atomic_uint serial;
	const unsigned int count = driver_mbufs + LINK_MBUFS_ABOVE;
	char name[RTE_MEMPOOL_NAMESIZE];
	struct rte_mempool *pool;

	snprintf(name, sizeof(name), "uroce%u", serial++);
	pool = rte_pktmbuf_pool_create_by_ops(
		name, count, 0, RTE_ALIGN(sizeof(struct link_attachment), RTE_CACHE_LINE_SIZE),
		RTE_PKTMBUF_HEADROOM + LINK_FRAME_ROOM, numa_node, stack_ops.name);
	if (!pool)
		return error_null(ENOMEM,
				  "no memory for %u packet buffers (%s); reserve more hugepages, or "
				  "without them raise the heap with UROCE_EAL='-m MIB'",
				  count, rte_strerror(rte_errno));
	return pool;
}
