/* SPDX-License-Identifier: BSD-3-Clause */
/* Nodes with several pipelines, and QPs on the one that a test names. */
#ifndef TEST_SIM_SPREAD_H
#define TEST_SIM_SPREAD_H

#include "fixture/keys.h"

enum {
	PIPELINES = 4
};

struct qp_pair {
	struct uroce_qp *near, *far;
};

/* The node's own QP is on `pipeline`, and every frame comes in on `queue`. */
struct setup spread_setup(enum uroce_qp_type type, uint32_t pipeline, uint32_t queue);
/* An owned QP in RESET, like that of `default_setup` but for what `init` sets. */
struct uroce_qp *qp_on(struct node *node, uint32_t pipeline, struct uroce_qp_init_attr init);
#define QP_ON(node, pipeline, ...) \
	STEP(qp_on(node, pipeline, (struct uroce_qp_init_attr){ .size = 0, __VA_ARGS__ }))
/* Connected RC QPs on these pipelines of the world's first two nodes. */
struct qp_pair pair_on(struct world *world, uint32_t near, uint32_t far);

#endif
