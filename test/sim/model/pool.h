/* SPDX-License-Identifier: BSD-3-Clause */
/* The receives of one queue, a QP's own or a shared one, posted bit by bit. */
#ifndef TEST_SIM_MODEL_POOL_H
#define TEST_SIM_MODEL_POOL_H

#include "model/arena.h"

/* Marks a wr_id that is the address of a struct receive. */
#define RECEIVE_BIT (UINT64_C(1) << 63)

enum {
	POOL_MAX_RECEIVES = 128
};

struct receive {
	struct pool *pool;
	struct buffer buffer;
	enum {
		RECEIVE_FREE,
		RECEIVE_POSTED,
		RECEIVE_SPENT
	} state;
	uint32_t ticket; /* its place in the order of posting */
};

struct pool {
	/* The caller fills these. */
	struct arena *arena;
	struct uroce_qp *qp;
	struct uroce_srq *srq;
	uint32_t depth, max_sge;
	uint32_t pause_ns; /* the longest between two posts */
	/* Each receive is cut for the one message that will meet it; otherwise any fits any. */
	bool is_exact;
	/* A message that is lost half way may leave bytes in a receive, and UC holds on to that. */
	uint32_t uc_qps;

	uint32_t lengths[POOL_MAX_RECEIVES], messages, largest;
	struct receive receives[POOL_MAX_RECEIVES];
	uint32_t count, posted, done;
	uint64_t next_post_ns;
};

/* Announces a message that needs a receive of this length. */
void pool_expect(struct pool *pool, uint32_t length);
/* Makes the receives: one for each message, or a few that are used over and over. */
void pool_fill(struct pool *pool, bool is_ample);
/* Posts what is due. Returns when it next wants to; UINT64_MAX if that takes a completion. */
uint64_t pool_post(struct pool *pool, uint64_t now_ns);
/* Takes back a receive that has completed, and holds `length` bytes. Returns a copy of those. */
const uint8_t *pool_take_back(struct receive *receive, uint32_t length);
/* Forgives what lost messages have left in the receives that are still posted. */
void pool_finish(struct pool *pool);

#endif
