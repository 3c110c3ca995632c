/* SPDX-License-Identifier: BSD-3-Clause */
/* Protection domains, regions, and the check of a key. */
#ifndef UROCE_MEMORY_REGION_H
#define UROCE_MEMORY_REGION_H

#include "base/id_table.h"
#include "link/link.h"

#include <stdatomic.h>
#include <uroce/memory.h>

enum {
	/* A key is an id and a byte, so that programs can step the byte as verbs allows. */
	KEY_ID_SHIFT = 8
};

struct uroce_pd {
	struct uroce_device *device;
	const struct id_table *keys; /* the device's; only its pipeline reads or changes it */
	atomic_uint users;
};

struct uroce_mr {
	struct uroce_pd *pd;
	uint8_t *base;
	uint64_t iova; /* the address that names `base` in requests */
	uint64_t length;
	uint32_t key;
	uint32_t access;
	bool is_mapped; /* the link can send from it */
	struct link_mapping mapping;
	uint32_t pins; /* pipeline only: mbufs that refer to it */
};

enum key_verdict {
	KEY_GRANTED,
	KEY_UNKNOWN,
	KEY_OTHER_DOMAIN,
	KEY_LACKS_RIGHT,
	KEY_OUT_OF_RANGE,
};

/* Contiguous bytes that a key has been seen to cover. */
struct span {
	uint8_t *data;
	uint32_t length;
	struct uroce_mr *mr;
};

static inline enum key_verdict
key_check(const struct uroce_pd *pd, uint32_t key, uint64_t addr, uint32_t length, uint32_t access,
	  struct span *span)
{
	struct uroce_mr *mr = id_table_find(pd->keys, key >> KEY_ID_SHIFT);

	if (unlikely(!mr || mr->key != key))
		return KEY_UNKNOWN;
	if (unlikely(mr->pd != pd))
		return KEY_OTHER_DOMAIN;
	if (unlikely(access & ~mr->access))
		return KEY_LACKS_RIGHT;

	/* An address below the region wraps to a huge offset. */
	const uint64_t offset = addr - mr->iova;

	if (unlikely(offset > mr->length || length > mr->length - offset))
		return KEY_OUT_OF_RANGE;
	*span = (struct span){ mr->base + offset, length, mr };
	return KEY_GRANTED;
}

/* Completes "key 0x1234 ...". */
const char *key_verdict_text(enum key_verdict verdict);

/* Checks that the range is mapped as `access` needs, and faults its pages in. */
int region_prepare(void *addr, size_t length, uint32_t access);

#endif
