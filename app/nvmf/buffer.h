/* SPDX-License-Identifier: BSD-3-Clause */
/* Registered buffers for one transfer each, made on demand and kept while they are in demand. */
#ifndef NVMF_BUFFER_H
#define NVMF_BUFFER_H

#include <stdint.h>
#include <sys/queue.h>

struct buffer {
	TAILQ_ENTRY(buffer) link;
	/* MAX_TRANSFER_BYTES, which hold whatever their last user left. */
	uint8_t *data;
	struct uroce_mr *mr;
	uint32_t lkey;
	/* While it is being sent: the number of the work request that ends its use. */
	uint64_t last_request;
	uint64_t spare_since_ms;
};

TAILQ_HEAD(buffer_list, buffer);

struct buffer_pool {
	struct uroce_device *device;
	struct uroce_pd *pd;
	uint32_t taken;
	/* The one that was used last is the first. */
	struct buffer_list spare;
};

void buffer_pool_init(struct buffer_pool *pool, struct uroce_device *device, struct uroce_pd *pd);

/* Frees the buffers that have been spare since before then. */
void buffer_pool_trim(struct buffer_pool *pool, uint64_t before_ms);

/* Returns NULL if there is no memory. */
struct buffer *buffer_take(struct buffer_pool *pool);

void buffer_give(struct buffer_pool *pool, struct buffer *buffer, uint64_t now_ms);

#endif
