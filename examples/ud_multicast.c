/* SPDX-License-Identifier: BSD-3-Clause */
/* One datagram to a multicast group reaches every UD QP that is attached to it. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uroce/uroce.h>

#define CHECK(ok) ((ok) ? (void)0 : errx(EXIT_FAILURE, "%s", uroce_last_error()))

enum {
	MEMBERS = 3,
	QKEY = 0x1234,
};

struct end {
	struct uroce_mr *mr;
	struct uroce_cq *cq;
	struct uroce_qp *qp;
	/* A receive starts with the packet's IP header. */
	struct {
		char grh[UROCE_GRH_SIZE];
		char text[32];
	} buffer;
};

/* 239.1.2.3 */
static const struct uroce_gid group = { { [10] = 0xff, 0xff, 239, 1, 2, 3 } };

static struct uroce_device *device;
static struct uroce_pd *pd;

/* A device can talk to its own address, so this link needs no peer. */
static void
open_device(void)
{
	char spec[128];

	snprintf(spec, sizeof(spec),
		 "memif,socket=/tmp/uroce-example-%d,role=server,addr=192.0.2.1/24", getpid());
	CHECK(device = uroce_open_device(spec, NULL));
	CHECK(pd = uroce_alloc_pd(device));
}

static void
open_end(struct end *end)
{
	struct uroce_cq_init_attr cq = { .size = sizeof(cq), .cqe = 2 };
	CHECK(end->cq = uroce_create_cq(device, &cq));

	struct uroce_qp_init_attr qp = { .size = sizeof(qp), .qp_type = UROCE_QPT_UD };
	qp.send_cq = qp.recv_cq = end->cq;
	qp.cap = (struct uroce_qp_cap){
		.max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1
	};
	CHECK(end->qp = uroce_create_qp(pd, &qp));
	CHECK(uroce_enable_ud_qp(end->qp, QKEY) == 0);
	CHECK(end->mr = uroce_reg_mr(pd, &end->buffer, sizeof(end->buffer),
				     UROCE_ACCESS_LOCAL_WRITE));
}

static void
close_end(struct end *end)
{
	CHECK(uroce_destroy_qp(end->qp) == 0);
	CHECK(uroce_destroy_cq(end->cq) == 0);
	CHECK(uroce_dereg_mr(end->mr) == 0);
}

static void
wait_for_success(struct end *end)
{
	struct uroce_wc wc;
	int polled;

	while ((polled = uroce_poll_cq(end->cq, 1, &wc)) == 0)
		continue;
	CHECK(polled == 1);
	if (wc.status != UROCE_WC_SUCCESS)
		errx(EXIT_FAILURE, "a request failed: %s", uroce_wc_status_str(wc.status));
}

/* A datagram that meets no receive is lost, so the receive comes first. */
static void
join_group(struct end *end)
{
	struct uroce_sge sge = { (uintptr_t)&end->buffer, sizeof(end->buffer),
				 uroce_mr_lkey(end->mr) };
	struct uroce_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };

	CHECK(uroce_post_recv(end->qp, &wr, NULL) == 0);
	CHECK(uroce_attach_mcast(end->qp, &group) == 0);
}

/* The sender need not be a member. */
static void
send_to_group(struct end *end)
{
	struct uroce_sge sge = { (uintptr_t)end->buffer.text, sizeof(end->buffer.text),
				 uroce_mr_lkey(end->mr) };
	struct uroce_send_wr wr = {
		.opcode = UROCE_WR_SEND,
		.send_flags = UROCE_SEND_SIGNALED,
		.sg_list = &sge,
		.num_sge = 1,
		.wr.ud = { .remote_qpn = UROCE_MULTICAST_QPN, .remote_qkey = QKEY },
	};

	CHECK(wr.wr.ud.ah = uroce_create_ah(pd, &(struct uroce_ah_attr){ .dgid = group }));
	CHECK(uroce_post_send(end->qp, &wr, NULL) == 0);
	wait_for_success(end);
	CHECK(uroce_destroy_ah(wr.wr.ud.ah) == 0);
}

int
main(void)
{
	struct end sender = { .buffer.text = "Hello, group" }, members[MEMBERS] = { 0 };

	open_device();
	open_end(&sender);
	for (int i = 0; i < MEMBERS; i++) {
		open_end(&members[i]);
		join_group(&members[i]);
	}

	send_to_group(&sender);
	for (int i = 0; i < MEMBERS; i++) {
		wait_for_success(&members[i]);
		if (strcmp(members[i].buffer.text, sender.buffer.text) != 0)
			errx(EXIT_FAILURE, "member %d has other bytes than were sent", i);
		printf("Member %d got: %s\n", i, members[i].buffer.text);
		close_end(&members[i]);
	}

	close_end(&sender);
	CHECK(uroce_dealloc_pd(pd) == 0);
	CHECK(uroce_close_device(device) == 0);
	return EXIT_SUCCESS;
}
