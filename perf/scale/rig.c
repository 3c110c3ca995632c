/* SPDX-License-Identifier: BSD-3-Clause */
/* The devices, and the connections between them. */
#include "scale.h"

#include <stdlib.h>

void *
allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		fail("out of memory");
	return memory;
}

static struct end
open_end(const char *spec, uint32_t *pipelines)
{
	struct uroce_device_attr attr = { .size = sizeof(attr) };
	struct end end = { .device = open_device(spec) };

	check(uroce_query_device(end.device, &attr), "query the device");
	if (*pipelines && *pipelines != attr.pipelines)
		refuse("the devices have %u and %u pipelines; give both SPECs the same pipelines=",
		       *pipelines, attr.pipelines);
	*pipelines = attr.pipelines;
	end.pd = check_made(uroce_alloc_pd(end.device), "allocate a protection domain");
	return end;
}

static void
close_end(struct end end)
{
	check(uroce_dealloc_pd(end.pd), "free a protection domain");
	check(uroce_close_device(end.device), "close a device");
}

static struct uroce_cq *
create_cq(struct end end, uint32_t pipeline, uint32_t depth)
{
	const struct uroce_cq_init_attr attr = { .size = sizeof(attr),
						 .cqe = depth,
						 .flags = UROCE_CQ_SINGLE_THREAD,
						 .pipeline = pipeline };

	return check_made(uroce_create_cq(end.device, &attr), "create a CQ");
}

static void
open_worker(struct rig *rig, uint32_t pipeline)
{
	const struct options *options = rig->options;
	const uint32_t size = options->size;
	struct worker *worker = &rig->workers[pipeline];

	*worker = (struct worker){
		.rig = rig,
		.pipeline = pipeline,
		.cq = create_cq(rig->near, pipeline,
				options->active * (options->depth / options->list)),
		.target_cq = create_cq(rig->far, pipeline, 1),
		.source = check_made(uroce_alloc_buffer(rig->near.device, size), "get a buffer"),
		.target = check_made(uroce_alloc_buffer(rig->far.device, size), "get a buffer"),
	};
	worker->source_mr =
		check_made(uroce_reg_mr(rig->near.pd, worker->source, size, 0), "register");
	worker->target_mr =
		check_made(uroce_reg_mr(rig->far.pd, worker->target, size,
					UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_REMOTE_WRITE),
			   "register");
}

void
rig_open(struct rig *rig, const struct options *options)
{
	*rig = (struct rig){ .options = options };
	rig->near = open_end(options->spec, &rig->pipelines);
	rig->far =
		open_end(options->peer_spec ? options->peer_spec : options->spec, &rig->pipelines);
	if (options->active < rig->pipelines)
		refuse("%u pipelines need as many active connections; raise -q or -a",
		       rig->pipelines);
	wait_for_link(rig->far.device);
	wait_for_link(rig->near.device);
	rig->connections = allocate(options->connections, sizeof(*rig->connections));
	rig->workers = allocate(rig->pipelines, sizeof(*rig->workers));
	for (uint32_t i = 0; i < rig->pipelines; i++)
		open_worker(rig, i);
}

void
rig_close(struct rig *rig)
{
	for (struct worker *worker = rig->workers; worker < rig->workers + rig->pipelines;
	     worker++) {
		check(uroce_dereg_mr(worker->source_mr), "deregister");
		check(uroce_dereg_mr(worker->target_mr), "deregister");
		uroce_free_buffer(rig->near.device, worker->source, rig->options->size);
		uroce_free_buffer(rig->far.device, worker->target, rig->options->size);
		check(uroce_destroy_cq(worker->cq), "destroy a CQ");
		check(uroce_destroy_cq(worker->target_cq), "destroy a CQ");
	}
	free(rig->workers);
	free(rig->connections);
	close_end(rig->far);
	close_end(rig->near);
}

static struct uroce_qp *
create_qp(struct uroce_pd *pd, struct uroce_cq *cq, uint32_t pipeline, struct uroce_qp_cap cap,
	  void *context)
{
	const struct uroce_qp_init_attr attr = { .size = sizeof(attr),
						 .qp_type = UROCE_QPT_RC,
						 .send_cq = cq,
						 .recv_cq = cq,
						 .cap = cap,
						 .flags = UROCE_QP_SINGLE_THREAD,
						 .qp_context = context,
						 .pipeline = pipeline };

	return check_made(uroce_create_qp(pd, &attr), "create a QP");
}

static void
connect_to(struct uroce_qp *qp, struct uroce_qp *peer)
{
	struct uroce_endpoint endpoint;

	uroce_query_endpoint(peer, &endpoint);
	check(uroce_connect_qp(qp, &endpoint), "connect a QP");
}

void
rig_connect(struct rig *rig)
{
	const struct options *options = rig->options;
	const struct uroce_qp_cap least = { 1, 1, 1, 1, 0 };
	const struct uroce_qp_cap sending = { options->depth, 1, 1, 1,
					      options->size <= LARGEST_INLINE ? options->size : 0 };

	for (uint32_t i = 0; i < options->connections; i++) {
		const struct worker *worker = &rig->workers[i % rig->pipelines];
		struct connection *pair = &rig->connections[i];

		pair->sender = create_qp(rig->near.pd, worker->cq, worker->pipeline, sending, pair);
		pair->receiver =
			create_qp(rig->far.pd, worker->target_cq, worker->pipeline, least, NULL);
		connect_to(pair->sender, pair->receiver);
		connect_to(pair->receiver, pair->sender);
	}
	/* Each new QP has one turn in the next round, which is part of what making it costs. */
	for (uint32_t i = 0; i < rig->pipelines; i++) {
		uroce_poll_pipeline(rig->near.device, i);
		uroce_poll_pipeline(rig->far.device, i);
	}
}

void
rig_disconnect(struct rig *rig)
{
	for (uint32_t i = 0; i < rig->options->connections; i++) {
		check(uroce_destroy_qp(rig->connections[i].sender), "destroy a QP");
		check(uroce_destroy_qp(rig->connections[i].receiver), "destroy a QP");
	}
}
