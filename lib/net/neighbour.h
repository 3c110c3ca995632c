/* SPDX-License-Identifier: BSD-3-Clause */
/* The MAC addresses of next hops, and when to ask for them. */
#ifndef UROCE_NET_NEIGHBOUR_H
#define UROCE_NET_NEIGHBOUR_H

#include "base/address.h"

#include <rte_ether.h>
#include <sys/queue.h>

#define NEVER UINT64_MAX

enum {
	NEIGHBOUR_BUCKETS = 256
};

struct neighbour {
	struct rte_ether_addr mac;
	bool is_resolved;
	bool is_asking;
	uint32_t paths;
	struct uroce_gid gid;
	uint64_t asked_at_ns;
	uint64_t patience_ns; /* from one request to the next */
	LIST_ENTRY(neighbour) in_bucket;
	LIST_ENTRY(neighbour) in_asking;
};

/* It holds only hosts that our paths lead to, so peers cannot fill it. */
struct neighbour_table {
	LIST_HEAD(, neighbour) buckets[NEIGHBOUR_BUCKETS];
	LIST_HEAD(, neighbour) asking;
	uint64_t due_ns; /* no request is due before this; starts at 0 */
	bool has_news;	 /* one has been resolved; cleared by whoever wakes the waiting QPs */
};

/* Finds or adds a neighbour. Returns NULL for want of memory. */
struct neighbour *neighbour_get(struct neighbour_table *table, const struct uroce_gid *gid);
void neighbour_put(struct neighbour *neighbour);

/* Somebody waits for this neighbour, or gets no answer from it: ask again, but not in a flood. */
void neighbour_doubt(struct neighbour_table *table, struct neighbour *neighbour, uint64_t now_ns);

/* Asks at once if it is unresolved: the caller has few tries left, and paces them itself. */
void neighbour_insist(struct neighbour_table *table, struct neighbour *neighbour, uint64_t now_ns);

void neighbour_learn(struct neighbour_table *table, const struct uroce_gid *gid,
		     const struct rte_ether_addr *mac);

/* Calls `ask` for each neighbour whose request is due. */
void neighbour_ask_due(struct neighbour_table *table, uint64_t now_ns,
		       void (*ask)(void *context, const struct uroce_gid *gid), void *context);

#endif
