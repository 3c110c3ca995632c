/* SPDX-License-Identifier: BSD-3-Clause */
/* What the parts of uroce-scale share. */
#ifndef PERF_SCALE_H
#define PERF_SCALE_H

#include "../tool.h"

#include <pthread.h>

enum {
	LARGEST_INLINE = 32
};

struct options {
	const char *spec;
	const char *peer_spec; /* NULL: the QPs talk within the device */
	uint32_t connections, active;
	uint32_t size, depth, list;
	uint64_t duration_ns;
};

struct end {
	struct uroce_device *device;
	struct uroce_pd *pd;
};

/* A thread with a pipeline of each end, and the connections on those. */
struct worker {
	const struct rig *rig;
	uint32_t pipeline;
	pthread_t thread;
	struct uroce_cq *cq, *target_cq;
	/* All its connections write from one buffer to another, so that the caches hold both. */
	uint8_t *source, *target;
	struct uroce_mr *source_mr, *target_mr;
	uint64_t duration_ns, messages;
};

struct connection {
	struct uroce_qp *sender, *receiver;
};

struct rig {
	const struct options *options;
	struct end near, far;
	uint32_t pipelines;
	struct worker *workers;
	struct connection *connections; /* worker N has every `pipelines`th, from the Nth on */
};

/* rig.c */
void rig_open(struct rig *rig, const struct options *options);
void rig_close(struct rig *rig);
void rig_connect(struct rig *rig);
void rig_disconnect(struct rig *rig);
void *allocate(size_t count, size_t size);

/* load.c: keeps the active connections full for so long, drains them, and counts the messages. */
uint64_t load_run(struct rig *rig, uint64_t duration_ns);

#endif
