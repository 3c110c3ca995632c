/* SPDX-License-Identifier: BSD-3-Clause */
/* One RDMA WRITE between two devices in one process, joined by shared memory. It is also C++. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uroce/uroce.h>

#define CHECK(ok) ((ok) ? (void)0 : errx(EXIT_FAILURE, "%s", uroce_last_error()))

struct side {
	struct uroce_device *device;
	struct uroce_pd *pd;
	struct uroce_mr *mr;
	struct uroce_cq *cq;
	struct uroce_qp *qp;
	struct uroce_endpoint endpoint;
	char buffer[64];
};

static void
open_side(struct side *side, const char *keys, unsigned int access)
{
	char spec[128];

	snprintf(spec, sizeof(spec), "memif,socket=/tmp/uroce-example-%d,%s", getpid(), keys);
	CHECK(side->device = uroce_open_device(spec, NULL));
	CHECK(side->pd = uroce_alloc_pd(side->device));
	CHECK(side->mr = uroce_reg_mr(side->pd, side->buffer, sizeof(side->buffer), access));

	struct uroce_cq_init_attr cq = { .size = sizeof(cq), .cqe = 1 };
	CHECK(side->cq = uroce_create_cq(side->device, &cq));

	struct uroce_qp_init_attr qp = { .size = sizeof(qp), .qp_type = UROCE_QPT_RC };
	qp.send_cq = qp.recv_cq = side->cq;
	qp.cap = (struct uroce_qp_cap){ .max_send_wr = 1, .max_send_sge = 1 };
	CHECK(side->qp = uroce_create_qp(side->pd, &qp));
	CHECK(uroce_query_endpoint(side->qp, &side->endpoint) == 0);
}

static void
close_side(struct side *side)
{
	CHECK(uroce_destroy_qp(side->qp) == 0);
	CHECK(uroce_destroy_cq(side->cq) == 0);
	CHECK(uroce_dereg_mr(side->mr) == 0);
	CHECK(uroce_dealloc_pd(side->pd) == 0);
	CHECK(uroce_close_device(side->device) == 0);
}

int
main(void)
{
	struct side target = { 0 }, source = { .buffer = "Hello over RDMA" };
	struct uroce_wc wc;
	int polled;

	open_side(&target, "role=server,addr=192.0.2.1/24",
		  UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_REMOTE_WRITE);
	open_side(&source, "role=client,addr=192.0.2.2/24", 0);

	/* Two machines would trade the endpoints, the address and the rkey over TCP, say. */
	CHECK(uroce_connect_qp(target.qp, &source.endpoint) == 0);
	CHECK(uroce_connect_qp(source.qp, &target.endpoint) == 0);

	struct uroce_sge sge = { (uintptr_t)source.buffer, sizeof(source.buffer),
				 uroce_mr_lkey(source.mr) };
	struct uroce_send_wr wr = {
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = UROCE_WR_RDMA_WRITE,
		.send_flags = UROCE_SEND_SIGNALED,
		.wr = { .rdma = { (uintptr_t)target.buffer, uroce_mr_rkey(target.mr) } },
	};
	CHECK(uroce_post_send(source.qp, &wr, NULL) == 0);

	/* The target makes no call: its device's helper thread stores the data and answers. */
	while ((polled = uroce_poll_cq(source.cq, 1, &wc)) == 0)
		continue;
	CHECK(polled == 1);
	if (wc.status != UROCE_WC_SUCCESS)
		errx(EXIT_FAILURE, "the WRITE failed: %s", uroce_wc_status_str(wc.status));
	if (memcmp(target.buffer, source.buffer, sizeof(source.buffer)) != 0)
		errx(EXIT_FAILURE, "the target holds other bytes than were written");
	printf("The target now holds: %s\n", target.buffer);

	close_side(&source);
	close_side(&target);
	return EXIT_SUCCESS;
}
