/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the threads of the stress share. Their own atomics are relaxed and the wire's lock is
 * hidden, so for ThreadSanitizer only the library orders them.
 */
#ifndef TEST_SIM_STRESS_H
#define TEST_SIM_STRESS_H

#include "fixture/threads.h"
#include "pipelines/spread.h"
#include "sim/random.h"

#include <stdatomic.h>

#define ADD(counter, amount) atomic_fetch_add_explicit(&(counter), amount, memory_order_relaxed)
#define PEEK(counter) atomic_load_explicit(&(counter), memory_order_relaxed)

/* The id of a request that the pollers of the shared CQ pass over. */
#define FOREIGN_ID UINT64_MAX

enum {
	POSTERS = 3,
	POSTS = 600,
	REQUESTS = POSTERS * POSTS,
	LANES = 6,
	RECEIVES = 32,
	SLOT = 3000,
	POISON = 0xdb,
};

/* A region with a slot for each request, and behind those one for each receive. */
struct slots {
	uint8_t (*bytes)[SLOT];
	uint32_t key;
};

struct party {
	struct node *near, *far;
	/* They share each node's CQ, and the far one's SRQ. */
	struct qp_pair lanes[LANES];
	struct slots near_slots, far_slots;
	atomic_uint next_poster, sends_done, receives_done, guests_gone;
	atomic_uchar completed[REQUESTS], received[REQUESTS], fetched[REQUESTS];
};

struct guest {
	struct party *party;
	struct sim_random random;
	void (*role)(struct guest *guest);
	/* Its own, for QPs on any pipeline; of the near node, and of the far one. */
	struct uroce_comp_channel *channels[2];
	struct uroce_cq *cqs[2];
};

static inline uint32_t
guest_draw(struct guest *guest, uint32_t count)
{
	return sim_random_between(&guest->random, 0, count - 1);
}

static inline bool
is_poisoned(const uint8_t *bytes, size_t length)
{
	return bytes[0] == POISON && !memcmp(bytes, bytes + 1, length - 1);
}

/* stress_traffic.c: the requests on the lanes. */
void traffic_prepare(struct party *party);
void traffic_post(struct guest *guest);
void traffic_poll(struct guest *guest);
void traffic_receive(struct guest *guest);
void traffic_check(struct party *party);

/* stress_churn.c: what goes on beside them. Only the first makes no control call meanwhile. */
void churn_binds(struct guest *guest);
void churn_regions(struct guest *guest);
void churn_qps(struct guest *guest);
void churn_connections(struct guest *guest);
void churn_groups(struct guest *guest);
void churn_xrc(struct guest *guest);
void churn_settings(struct guest *guest);

#endif
