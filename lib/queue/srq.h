/* SPDX-License-Identifier: BSD-3-Clause */
/* Shared receive queues, and the XRC domains that they may belong to. */
#ifndef UROCE_QUEUE_SRQ_H
#define UROCE_QUEUE_SRQ_H

#include "base/id_table.h"
#include "memory/key.h"
#include "queue/wq.h"

struct uroce_xrcd {
	struct uroce_device *device;
	struct id_table srqs; /* changes while all pipelines are held */
	atomic_uint users;
};

struct uroce_srq {
	struct wq wq; /* without a CQ, as a receive leaves it before it completes */
	struct uroce_pd *pd;
	void *context;
	uint32_t max_sge;
	atomic_uint users;
	/* XRC only. */
	struct uroce_xrcd *xrcd;
	struct uroce_cq *cq;
	uint32_t number;

	_Atomic uint32_t limit;
	struct event_source events; /* noted by whoever clears the limit */
};

#endif
