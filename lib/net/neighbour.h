/* SPDX-License-Identifier: BSD-3-Clause */
/* The MAC addresses of next hops, and when to ask for them. */
#ifndef UROCE_NET_NEIGHBOUR_H
#define UROCE_NET_NEIGHBOUR_H

#include "base/address.h"

#include <rte_ether.h>
#include <sys/queue.h>

#define NEVER UINT64_MAX
/* An address that is in use is asked for again when it is this old. */
#define NEIGHBOUR_AGE_NS UINT64_C(30000000000)

enum {
	NEIGHBOUR_BUCKETS = 256
};

struct neighbour {
	struct rte_ether_addr mac;
	bool is_resolved;
	bool is_asking;
	uint64_t stale_at_ns; /* NEVER for our own addresses and for groups, which are not asked for
			       */
	uint64_t awaited_at_ns; /* since when a packet has been waiting for it, or NEVER */
	uint32_t paths;
	uint8_t unanswered;
	struct uroce_gid gid;
	struct uroce_gid asker; /* our address in the requests */
	uint64_t asked_at_ns;
	uint64_t patience_ns; /* from one request to the next */
	LIST_ENTRY(neighbour) in_bucket;
	LIST_ENTRY(neighbour) in_asking;
};

/* What a frame has said of a host. */
struct neighbour_lesson {
	struct uroce_gid gid;
	struct rte_ether_addr mac;
	bool has_mac;
};

/* It holds only hosts that our paths lead to, so peers cannot fill it. */
struct neighbour_table {
	LIST_HEAD(, neighbour) buckets[NEIGHBOUR_BUCKETS];
	LIST_HEAD(, neighbour) asking;
	uint64_t due_ns; /* no request is due before this; starts at 0 */
	bool has_news;	 /* one has been resolved; cleared by whoever wakes the waiting QPs */
	bool has_lesson; /* cleared by whoever passes it on to the other pipelines */
	struct neighbour_lesson lesson;
};

/* Finds or adds a neighbour, whose MAC is asked for unless given. NULL for want of memory. */
struct neighbour *neighbour_get(struct neighbour_table *table, const struct uroce_gid *gid,
				const struct uroce_gid *asker, const struct rte_ether_addr *mac);
void neighbour_put(struct neighbour *neighbour);

/* It is awaited, old or silent: ask again, but not in a flood. */
void neighbour_doubt(struct neighbour_table *table, struct neighbour *neighbour, uint64_t now_ns);

/* Asks at once if it is unresolved: the caller has few tries left, and paces them itself. */
void neighbour_insist(struct neighbour_table *table, struct neighbour *neighbour, uint64_t now_ns);

/* With no `mac`, the one that we have is confirmed. */
void neighbour_learn(struct neighbour_table *table, const struct uroce_gid *gid,
		     const struct rte_ether_addr *mac, uint64_t now_ns);

/* Calls `ask` for each neighbour whose request is due. */
void neighbour_ask_due(struct neighbour_table *table, uint64_t now_ns,
		       void (*ask)(void *context, const struct neighbour *neighbour),
		       void *context);

#endif
