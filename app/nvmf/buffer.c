/* SPDX-License-Identifier: BSD-3-Clause */
#include "buffer.h"

#include "bounds.h"

#include <stdlib.h>
#include <uroce/embed.h>
#include <uroce/memory.h>

void
buffer_pool_init(struct buffer_pool *pool, struct uroce_device *device, struct uroce_pd *pd)
{
	*pool = (struct buffer_pool){ .device = device, .pd = pd };
	TAILQ_INIT(&pool->spare);
}

static void
free_buffer(struct buffer_pool *pool, struct buffer *buffer)
{
	uroce_free_buffer(pool->device, buffer->data, MAX_TRANSFER_BYTES);
	free(buffer);
}

void
buffer_pool_trim(struct buffer_pool *pool, uint64_t before_ms)
{
	struct buffer *buffer = TAILQ_LAST(&pool->spare, buffer_list);

	/* The link holds no spare buffer, so deregistration has nothing to wait for. */
	while (buffer && buffer->spare_since_ms < before_ms && !uroce_try_dereg_mr(buffer->mr)) {
		struct buffer *newer = TAILQ_PREV(buffer, buffer_list, link);

		TAILQ_REMOVE(&pool->spare, buffer, link);
		free_buffer(pool, buffer);
		buffer = newer;
	}
}

static struct buffer *
make_buffer(struct buffer_pool *pool)
{
	struct buffer *buffer = calloc(1, sizeof(*buffer));

	if (!buffer)
		return NULL;
	buffer->data = uroce_alloc_buffer(pool->device, MAX_TRANSFER_BYTES);
	if (buffer->data)
		buffer->mr = uroce_reg_mr(pool->pd, buffer->data, MAX_TRANSFER_BYTES,
					  UROCE_ACCESS_LOCAL_WRITE);
	if (!buffer->mr) {
		free_buffer(pool, buffer);
		return NULL;
	}
	buffer->lkey = uroce_mr_lkey(buffer->mr);
	return buffer;
}

struct buffer *
buffer_take(struct buffer_pool *pool)
{
	struct buffer *buffer = TAILQ_FIRST(&pool->spare);

	if (buffer)
		TAILQ_REMOVE(&pool->spare, buffer, link);
	else
		buffer = make_buffer(pool);
	pool->taken += buffer != NULL;
	return buffer;
}

void
buffer_give(struct buffer_pool *pool, struct buffer *buffer, uint64_t now_ms)
{
	buffer->spare_since_ms = now_ms;
	TAILQ_INSERT_HEAD(&pool->spare, buffer, link);
	pool->taken--;
}
