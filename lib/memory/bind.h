/* SPDX-License-Identifier: BSD-3-Clause */
/* What work requests do to keys: binding, fast registration and invalidation. */
#ifndef UROCE_MEMORY_BIND_H
#define UROCE_MEMORY_BIND_H

#include "memory/key.h"

#include <uroce/post.h>

/* A refusal changes nothing. */
struct refusal {
	enum key_verdict verdict;
	uint32_t key;
};

struct window_bind {
	uint64_t addr;
	uint64_t length;
	uint32_t lkey;
	uint32_t access;
};

/* `key` names the window or region by its id, and becomes its key. */
struct refusal bind_window(const struct key_scope *scope, uint32_t key,
			   const struct window_bind *bind);
struct refusal bind_fast_region(const struct key_scope *scope, uint32_t key,
				const struct uroce_fast_reg *attr, struct counters *counters);

/* Whether the QP, or its peer, may invalidate the key. If so, finds its grant, if valid. */
struct refusal bind_may_release(const struct key_scope *scope, uint32_t key, bool by_peer,
				struct grant **valid);
/* Invalidates a window or fast region, unless NULL. Afterwards no pipeline is using it. */
void bind_release(struct key_view *keys, struct grant *grant);

#endif
