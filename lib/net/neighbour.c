/* SPDX-License-Identifier: BSD-3-Clause */
#include "net/neighbour.h"

#include <rte_jhash.h>
#include <stdlib.h>

/* An RDMA timeout is far shorter than ARP's usual second, so the first requests come quickly. */
#define FIRST_PATIENCE_NS UINT64_C(2000000)
#define HURRY_NS UINT64_C(100000000)
#define LAST_PATIENCE_NS UINT64_C(1000000000)

/* A known MAC stays in use while it is asked for again, for about three seconds. */
#define RECHECK_PATIENCE_NS UINT64_C(100000000)
enum {
	RECHECKS = 6
};

static uint32_t
bucket_of(const struct uroce_gid *gid)
{
	uint32_t words[4];

	memcpy(words, gid, sizeof(words));
	return rte_jhash_32b(words, RTE_DIM(words), 0) % NEIGHBOUR_BUCKETS;
}

static struct neighbour *
find(struct neighbour_table *table, const struct uroce_gid *gid)
{
	struct neighbour *neighbour;

	LIST_FOREACH(neighbour, &table->buckets[bucket_of(gid)], in_bucket)
		if (gid_equal(&neighbour->gid, gid))
			break;
	return neighbour;
}

static void
start_asking(struct neighbour_table *table, struct neighbour *neighbour)
{
	if (!neighbour->is_asking)
		LIST_INSERT_HEAD(&table->asking, neighbour, in_asking);
	neighbour->is_asking = true;
	neighbour->patience_ns = 0;
	table->due_ns = 0;
}

static void
stop_asking(struct neighbour *neighbour)
{
	if (neighbour->is_asking)
		LIST_REMOVE(neighbour, in_asking);
	neighbour->is_asking = false;
}

struct neighbour *
neighbour_get(struct neighbour_table *table, const struct uroce_gid *gid,
	      const struct uroce_gid *asker, const struct rte_ether_addr *mac)
{
	struct neighbour *neighbour = find(table, gid);

	if (!neighbour) {
		neighbour = calloc(1, sizeof(*neighbour));
		if (!neighbour)
			return NULL;
		neighbour->gid = *gid;
		LIST_INSERT_HEAD(&table->buckets[bucket_of(gid)], neighbour, in_bucket);
		neighbour->asker = *asker;
		neighbour->awaited_at_ns = NEVER;
		neighbour->is_resolved = mac;
		if (mac) {
			neighbour->mac = *mac;
			neighbour->stale_at_ns = NEVER;
		} else {
			start_asking(table, neighbour);
		}
	}
	neighbour->paths++;
	return neighbour;
}

void
neighbour_put(struct neighbour *neighbour)
{
	if (--neighbour->paths)
		return;
	stop_asking(neighbour);
	LIST_REMOVE(neighbour, in_bucket);
	free(neighbour);
}

/* One that stays away is left to the slowing requests, however many packets want it. */
static bool
is_worth_asking(const struct neighbour *neighbour, uint64_t now_ns)
{
	const uint64_t quiet_ns = now_ns - neighbour->asked_at_ns;

	if (!neighbour->is_resolved)
		return quiet_ns >= FIRST_PATIENCE_NS &&
		       now_ns - neighbour->awaited_at_ns < HURRY_NS;
	return quiet_ns >= RECHECK_PATIENCE_NS && !neighbour->is_asking &&
	       neighbour->stale_at_ns != NEVER;
}

void
neighbour_doubt(struct neighbour_table *table, struct neighbour *neighbour, uint64_t now_ns)
{
	if (!neighbour->is_resolved && neighbour->awaited_at_ns == NEVER)
		neighbour->awaited_at_ns = now_ns;
	if (is_worth_asking(neighbour, now_ns))
		start_asking(table, neighbour);
}

void
neighbour_insist(struct neighbour_table *table, struct neighbour *neighbour, uint64_t now_ns)
{
	if (neighbour->is_resolved)
		neighbour_doubt(table, neighbour, now_ns);
	else
		start_asking(table, neighbour);
}

void
neighbour_learn(struct neighbour_table *table, const struct uroce_gid *gid,
		const struct rte_ether_addr *mac, uint64_t now_ns)
{
	struct neighbour *neighbour = find(table, gid);

	table->lesson = (struct neighbour_lesson){ .gid = *gid, .has_mac = mac };
	if (mac)
		table->lesson.mac = *mac;
	table->has_lesson = true;
	if (!neighbour || neighbour->stale_at_ns == NEVER || !(mac || neighbour->is_resolved))
		return;
	table->has_news |= !neighbour->is_resolved;
	if (mac)
		neighbour->mac = *mac;
	neighbour->is_resolved = true;
	neighbour->stale_at_ns = now_ns + NEIGHBOUR_AGE_NS;
	neighbour->awaited_at_ns = NEVER;
	neighbour->unanswered = 0;
	stop_asking(neighbour);
}

static void
note_request(struct neighbour *neighbour, uint64_t now_ns)
{
	const uint64_t least_ns = neighbour->is_resolved ? RECHECK_PATIENCE_NS : FIRST_PATIENCE_NS;

	neighbour->asked_at_ns = now_ns;
	neighbour->patience_ns = RTE_MAX(neighbour->patience_ns * 2, least_ns);
	neighbour->patience_ns = RTE_MIN(neighbour->patience_ns, LAST_PATIENCE_NS);
	if (neighbour->is_resolved && ++neighbour->unanswered > RECHECKS)
		neighbour->is_resolved = false;
}

void
neighbour_ask_due(struct neighbour_table *table, uint64_t now_ns,
		  void (*ask)(void *context, const struct neighbour *neighbour), void *context)
{
	struct neighbour *at;

	table->due_ns = NEVER;
	LIST_FOREACH(at, &table->asking, in_asking) {
		if (now_ns - at->asked_at_ns >= at->patience_ns) {
			ask(context, at);
			note_request(at, now_ns);
		}
		table->due_ns = RTE_MIN(table->due_ns, at->asked_at_ns + at->patience_ns);
	}
}
