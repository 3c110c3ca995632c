/* SPDX-License-Identifier: BSD-3-Clause */
/* udaddy and mckey. Each of their datagrams has its sender's QP number as immediate data. */
#include "peer.h"

#include <endian.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
	GROUP_INTERVAL_MS = 20
};

static void
send_datagram(struct end *end, const uint8_t *data)
{
	if (!end->ah)
		CHECK(end->ah = uroce_create_ah(pd, &end->peer.ah_attr));

	const struct uroce_send_wr wr = { .opcode = UROCE_WR_SEND_WITH_IMM,
					  .imm_data = htobe32(uroce_qp_num(end->qp)),
					  .wr.ud = { end->ah, end->peer.qp_num, end->peer.qkey } };

	end_perform(end, wr, data, options.size);
}

/* Returns the GRH, which the data follows. */
static const uint8_t *
receive_datagram(struct end *end, struct uroce_wc *wc)
{
	const uint8_t *grh = end_receive(end, UROCE_GRH_SIZE + options.size, wc);

	CHECK((wc->wc_flags & UROCE_WC_WITH_IMM) && be32toh(wc->imm_data) == wc->src_qp);
	return grh;
}

/* udaddy's server repeats the last datagram from its GRH on, cut to the same length. */
static void
answer(struct end *end)
{
	const uint8_t *last;
	struct uroce_wc wc;
	uint32_t count = 0;

	do
		last = receive_datagram(end, &wc);
	while (++count < options.count);
	CHECK(!uroce_init_ah_from_wc(device, &wc, last, &end->peer.ah_attr));
	end->peer.qp_num = wc.src_qp;
	end->peer.qkey = UROCE_CM_QKEY;
	while (count--)
		send_datagram(end, last);
}

static void
ask(struct end *end, uint32_t seed)
{
	CHECK(end->peer.qkey == UROCE_CM_QKEY);
	fill(end->source, seed);
	for (uint32_t i = 0; i < options.count; i++)
		send_datagram(end, end->source);
}

static void
check_answers(struct end *end)
{
	struct uroce_wc wc;

	for (uint32_t i = 0; i < options.count; i++) {
		const uint8_t *data = receive_datagram(end, &wc) + UROCE_GRH_SIZE;

		CHECK(wc.src_qp == end->peer.qp_num);
		CHECK(!memcmp(data + UROCE_GRH_SIZE, end->source, options.size - UROCE_GRH_SIZE));
	}
}

void
play_udaddy(struct end *ends)
{
	ends_meet(ends, UROCE_QPT_UD);
	if (options.listens) {
		for (uint32_t i = 0; i < options.connections; i++)
			answer(&ends[i]);
		return;
	}
	for (uint32_t i = 0; i < options.connections; i++)
		ask(&ends[i], i);
	for (uint32_t i = 0; i < options.connections; i++)
		check_answers(&ends[i]);
}

/* The server receives from the group. The client sends to it until its standard input ends. */
void
play_mckey(struct end *ends)
{
	const struct sockaddr *group = (const struct sockaddr *)&options.address;
	const uint32_t flags = options.listens ? 0 : UROCE_CM_JOIN_SEND_ONLY;
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	struct uroce_wc wc;

	end_open(ends, UROCE_QPT_UD);
	CHECK(!uroce_cm_join(ends->id, group, flags, &ends->peer));
	puts("joined");
	if (options.listens)
		for (uint32_t i = 0; i < options.count; i++)
			receive_datagram(ends, &wc);
	else
		while (!poll(&input, 1, GROUP_INTERVAL_MS))
			send_datagram(ends, ends->source);
	CHECK(!uroce_cm_leave(ends->id, group));
}
