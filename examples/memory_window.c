/* SPDX-License-Identifier: BSD-3-Clause */
/* A memory window lends part of a buffer to a peer, and takes it back without deregistering. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uroce/uroce.h>

#define CHECK(ok) ((ok) ? (void)0 : errx(EXIT_FAILURE, "%s", uroce_last_error()))

enum {
	LENT_OFFSET = 8,
	LENT_LENGTH = 8,
};

struct end {
	struct uroce_mr *mr;
	struct uroce_cq *cq;
	struct uroce_qp *qp;
	char buffer[32];
};

static struct uroce_device *device;
static struct uroce_pd *pd;

/* A device can talk to its own address, so the default one will do. */
static void
open_device(void)
{
	CHECK(device = uroce_open_device(NULL, NULL));
	CHECK(pd = uroce_alloc_pd(device));
}

static void
open_end(struct end *end)
{
	struct uroce_cq_init_attr cq = { .size = sizeof(cq), .cqe = 2 };
	CHECK(end->cq = uroce_create_cq(device, &cq));

	struct uroce_qp_init_attr qp = { .size = sizeof(qp), .qp_type = UROCE_QPT_RC };
	qp.send_cq = qp.recv_cq = end->cq;
	qp.cap = (struct uroce_qp_cap){ .max_send_wr = 1, .max_send_sge = 1 };
	CHECK(end->qp = uroce_create_qp(pd, &qp));

	/* The region's own key gives peers no right at all. */
	CHECK(end->mr = uroce_reg_mr(pd, end->buffer, sizeof(end->buffer),
				     UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_MW_BIND));
}

static void
connect_to(struct end *end, struct end *peer)
{
	struct uroce_endpoint endpoint;

	CHECK(uroce_query_endpoint(peer->qp, &endpoint) == 0);
	CHECK(uroce_connect_qp(end->qp, &endpoint) == 0);
}

static void
close_end(struct end *end)
{
	CHECK(uroce_destroy_qp(end->qp) == 0);
	CHECK(uroce_destroy_cq(end->cq) == 0);
	CHECK(uroce_dereg_mr(end->mr) == 0);
}

/* Posts a request, and waits for it to end as expected. */
static void
run(struct end *end, struct uroce_send_wr wr, enum uroce_wc_status expected)
{
	struct uroce_wc wc;
	int polled;

	wr.send_flags = UROCE_SEND_SIGNALED;
	CHECK(uroce_post_send(end->qp, &wr, NULL) == 0);
	while ((polled = uroce_poll_cq(end->cq, 1, &wc)) == 0)
		continue;
	CHECK(polled == 1);
	if (wc.status != expected)
		errx(EXIT_FAILURE, "opcode %d ended with: %s", wr.opcode,
		     uroce_wc_status_str(wc.status));
}

int
main(void)
{
	struct end owner = { .buffer = "private ........ private" },
		   guest = { .buffer = "borrowed" };
	struct uroce_mw *window;

	open_device();
	open_end(&owner);
	open_end(&guest);
	connect_to(&owner, &guest);
	connect_to(&guest, &owner);

	/* Each bind has a new key. Being zero-based, the window hides the buffer's address too. */
	CHECK(window = uroce_alloc_mw(pd, UROCE_MW_TYPE_2));

	const uint32_t key = uroce_inc_rkey(uroce_mw_rkey(window));
	const struct uroce_mw_bind_info part = {
		.mr = owner.mr,
		.addr = (uintptr_t)owner.buffer + LENT_OFFSET,
		.length = LENT_LENGTH,
		.mw_access_flags = UROCE_ACCESS_REMOTE_WRITE | UROCE_ACCESS_ZERO_BASED,
	};
	struct uroce_sge sge = { (uintptr_t)guest.buffer, LENT_LENGTH, uroce_mr_lkey(guest.mr) };
	const struct uroce_send_wr lend = { .opcode = UROCE_WR_BIND_MW,
					    .bind_mw = { window, key, part } };
	const struct uroce_send_wr fill = {
		.opcode = UROCE_WR_RDMA_WRITE, .sg_list = &sge, .num_sge = 1, .wr.rdma = { 0, key }
	};
	const struct uroce_send_wr take_back = { .opcode = UROCE_WR_LOCAL_INV,
						 .invalidate_rkey = key };

	run(&owner, lend, UROCE_WC_SUCCESS);
	run(&guest, fill, UROCE_WC_SUCCESS);
	run(&owner, take_back, UROCE_WC_SUCCESS);

	/* The refusal takes both QPs to the error state. */
	strcpy(guest.buffer, "too late");
	run(&guest, fill, UROCE_WC_REM_ACCESS_ERR);
	if (strcmp(owner.buffer, "private borrowed private") != 0)
		errx(EXIT_FAILURE, "the owner holds other bytes than the first WRITE left");
	printf("The second WRITE was refused, and the owner holds: %s\n", owner.buffer);

	CHECK(uroce_dealloc_mw(window) == 0);
	close_end(&guest);
	close_end(&owner);
	CHECK(uroce_dealloc_pd(pd) == 0);
	CHECK(uroce_close_device(device) == 0);
	return EXIT_SUCCESS;
}
