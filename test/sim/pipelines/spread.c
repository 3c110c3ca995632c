/* SPDX-License-Identifier: BSD-3-Clause */
#include "pipelines/spread.h"

struct setup
spread_setup(enum uroce_qp_type type, uint32_t pipeline, uint32_t queue)
{
	struct setup setup = setup_of(type, false);

	setup.link.queues = PIPELINES;
	setup.link.steering = SIM_STEER_QUEUE + queue;
	setup.init.pipeline = pipeline;
	return setup;
}

struct uroce_qp *
qp_on(struct node *node, uint32_t pipeline, struct uroce_qp_init_attr init)
{
	init.size = sizeof(init);
	init.cap = default_setup.init.cap;
	init.pipeline = pipeline;
	if (!init.qp_type)
		init.qp_type = UROCE_QPT_RC;
	if (!init.send_cq)
		init.send_cq = node->cq;
	init.recv_cq = init.send_cq;
	return own(uroce_create_qp(node->pd, &init), OWNED_QP);
}

struct qp_pair
pair_on(struct world *world, uint32_t near, uint32_t far)
{
	const struct qp_pair pair = { QP_ON(&world->nodes[0], near), QP_ON(&world->nodes[1], far) };

	qp_join(pair.near, pair.far, &default_setup.qp);
	return pair;
}
