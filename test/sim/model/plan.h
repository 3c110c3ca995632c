/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The model: random requests for one QP, carried out one after another on a shadow of memory.
 * Whatever the wire does, the real memory must come to equal its shadow.
 */
#ifndef TEST_SIM_MODEL_PLAN_H
#define TEST_SIM_MODEL_PLAN_H

#include "model/pool.h"

enum {
	PLAN_MAX_REQUESTS = 32,
	PLAN_MAX_POOLS = 3,
	PLAN_LOANS = 3,
	PLAN_OPCODES = 14,
};

struct request {
	struct uroce_send_wr wr;
	uint32_t kind; /* its row in plan_opcodes[] */
	struct buffer local;
	uint32_t length;
	/* The far memory that it touches, and whether nothing later changes that. */
	uint8_t *target;
	uint32_t target_length;
	bool has_last_word;
	const uint8_t *replaced; /* what a UC WRITE leaves there if it is lost */
	struct pool *pool;	 /* if it takes a receive */
	const uint8_t *message;	 /* of a SEND */
	uint32_t arrivals;
	/* What `wr` points to, where a fast region is involved. */
	struct uroce_sge fast_sge;
	struct uroce_fast_reg fast_reg;
	struct buffer pages;
};

/* A fast region or type 2 window, as it stands after the requests drawn so far. */
struct grant_model {
	struct uroce_mr *mr;
	struct uroce_mw *mw;
	uint32_t key;
	bool is_valid;
	bool is_read; /* through it, so what changes it has to wait */
};

struct plan {
	/* The caller fills these. */
	struct sim_random *random;
	struct arena *near, *far;
	enum uroce_qp_type type;
	struct uroce_qp_cap cap;
	uint32_t mtu;
	struct pool *pools[PLAN_MAX_POOLS];
	uint32_t pool_count;
	struct uroce_ah *ah;
	uint32_t remote_qpn;
	uint8_t *target; /* what its WRITEs, READs and atomics share, in the far arena */
	uint32_t target_size;
	struct grant_model fast, window;      /* its own */
	struct grant_model loans[PLAN_LOANS]; /* the far end's, zero-based over the target */

	const struct request *unused_fast_reg;
	struct request requests[PLAN_MAX_REQUESTS];
	uint32_t count;
};

extern const struct plan_opcode {
	const char *name;
	enum uroce_wr_opcode opcode;
	enum uroce_wc_opcode completion;
	unsigned int types; /* a bit for each QP type that has it */
	/* Returns false if the keys do not allow it just now. */
	bool (*model)(struct plan *plan, struct request *request);
} plan_opcodes[PLAN_OPCODES];

/* Draws the requests, fills their buffers and leaves their effects in the shadows. */
void plan_draw(struct plan *plan);

#endif
