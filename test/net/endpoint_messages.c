/* SPDX-License-Identifier: BSD-3-Clause */
/* The steered application's SENDs, receives and multicast groups. */
#include "endpoint.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	QKEY = 0x11111111,
	RECEIVE_SIZE = MESSAGE_SIZE / DEPTH,
};

/* Replaces the QP with one for datagrams from this GID. */
int
do_datagrams(char *gid_index)
{
	int error = drop_qp();

	side->gid_index = (uint8_t)strtoul(gid_index, NULL, 10);
	if (!error)
		error = create_qp(UROCE_QPT_UD, side->gid_index);
	if (error)
		return error;
	printf(", \"qpn\": %u", uroce_qp_num(side->qp));
	return uroce_enable_ud_qp(side->qp, QKEY);
}

/* Attaches a UD QP, which the first call makes, to a group that is written as a GID. */
int
do_join(char *group)
{
	const int error = side->qp ? 0 : create_qp(UROCE_QPT_UD, 0);
	struct uroce_gid gid = { 0 };

	inet_pton(AF_INET6, group, &gid);
	return error ? error : uroce_attach_mcast(side->qp, &gid);
}

int
do_leave(char *group)
{
	struct uroce_gid gid = { 0 };

	inet_pton(AF_INET6, group, &gid);
	return uroce_detach_mcast(side->qp, &gid);
}

static char *
receive_buffer(uint64_t index)
{
	return side->buffer + MESSAGE_SIZE + index * RECEIVE_SIZE;
}

/* Posts up to DEPTH receives. The earlier ones must have been reaped. */
int
do_expect(char *count)
{
	int error = 0;

	for (uint64_t i = 0; i < strtoul(count, NULL, 10) && !error; i++) {
		struct uroce_sge sge = { (uintptr_t)receive_buffer(i), RECEIVE_SIZE,
					 uroce_mr_lkey(side->mr) };
		const struct uroce_recv_wr wr = { .wr_id = i, .sg_list = &sge, .num_sge = 1 };

		error = uroce_post_recv(side->qp, &wr, NULL);
	}
	return error;
}

void
print_received(const struct uroce_wc *wc)
{
	print_bytes("received", receive_buffer(wc->wr_id), wc->byte_len);
}

static int
post_text(struct uroce_send_wr wr, const char *text)
{
	struct uroce_sge sge = { (uintptr_t)side->buffer, strlen(text), uroce_mr_lkey(side->mr) };

	memcpy(side->buffer, text, sge.length);
	wr.opcode = UROCE_WR_SEND;
	wr.sg_list = &sge;
	wr.num_sge = 1;
	return uroce_post_send(side->qp, &wr, NULL);
}

int
do_send(char *text)
{
	return post_text((struct uroce_send_wr){ 0 }, text);
}

static uint32_t
next_number(char **words)
{
	return strtoul(strsep(words, " "), NULL, 10);
}

/* Takes GID QPN TRAFFIC-CLASS HOP-LIMIT TEXT, and waits until the datagram has left. */
int
do_send_to(char *words)
{
	struct uroce_ah_attr way = { .sgid_index = side->gid_index };
	struct uroce_send_wr wr = { .wr.ud.remote_qkey = QKEY };
	struct uroce_wc wc = { 0 };

	inet_pton(AF_INET6, strsep(&words, " "), &way.dgid);
	wr.wr.ud.remote_qpn = next_number(&words);
	way.traffic_class = next_number(&words);
	way.hop_limit = next_number(&words);
	wr.wr.ud.ah = uroce_create_ah(side->pd, &way);
	if (!wr.wr.ud.ah)
		return -errno;

	const int error = post_text(wr, words);

	while (!error && !uroce_poll_cq(side->cq, 1, &wc))
		poll_all();
	printf(", \"status\": %d", wc.status);
	return uroce_destroy_ah(wr.wr.ud.ah) | error;
}
