/* SPDX-License-Identifier: BSD-3-Clause */
/* The UD traffic beside a connection. A datagram may be lost or late, but not wrong or doubled. */
#include "node.h"

enum {
	REMEMBERED = 64
};

static void
post_receive(struct connection *connection, uint64_t slot)
{
	struct uroce_sge sge = { (uintptr_t)connection->memory->datagrams[slot],
				 sizeof(connection->memory->datagrams[slot]),
				 uroce_mr_lkey(connection->mr) };
	const struct uroce_recv_wr wr = { .wr_id = slot, .sg_list = &sge, .num_sge = 1 };

	check(uroce_post_recv(connection->datagram_qp, &wr, NULL), "post a UD receive");
	connection->datagram_requests++;
}

/* With a Q_Key of its own, a QP gets no datagram that was meant for an earlier one. */
static uint32_t
qkey_of(const struct offer *offer)
{
	return offer->seed & INT32_MAX;
}

void
datagrams_open(struct connection *connection)
{
	check(uroce_enable_ud_qp(connection->datagram_qp, qkey_of(&connection->own)),
	      "start a UD QP");
	for (int slot = 0; slot < RECEIVES; slot++)
		post_receive(connection, slot);
}

void
datagrams_send(struct connection *connection)
{
	const struct step step = plan_datagram(connection->own.seed, connection->datagrams_sent);
	struct uroce_sge sge = { (uintptr_t)source + step.offset, step.length,
				 uroce_mr_lkey(node.source) };
	const struct uroce_send_wr wr = {
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = UROCE_WR_SEND_WITH_IMM,
		.send_flags = UROCE_SEND_SIGNALED,
		.imm_data = connection->datagrams_sent,
		.wr.ud = { connection->ah, connection->peer.datagram_qp,
			   qkey_of(&connection->peer) },
	};

	if (!connection->ah || connection->datagram_requests >= RECEIVES + SLOTS)
		return;
	check(uroce_post_send(connection->datagram_qp, &wr, NULL), "post a datagram");
	connection->datagrams_sent++;
	connection->datagram_requests++;
}

static void
check_is_new(struct connection *connection, uint32_t number)
{
	if (number > connection->newest_datagram) {
		const uint32_t ahead = number - connection->newest_datagram;

		connection->seen_datagrams =
			ahead < REMEMBERED ? connection->seen_datagrams << ahead : 0;
		connection->newest_datagram = number;
	}

	const uint32_t age = connection->newest_datagram - number;

	if (age >= REMEMBERED || connection->seen_datagrams >> age & 1)
		WRONG(connection, "datagram %u has arrived twice, or long after its time", number);
	connection->seen_datagrams |= UINT64_C(1) << age;
}

void
datagrams_complete(struct connection *connection, const struct uroce_wc *wc)
{
	connection->datagram_requests--;
	if (wc->status && !(wc->status == UROCE_WC_WR_FLUSH_ERR && connection->has_ended))
		WRONG(connection, "a UD completion says: %s", uroce_wc_status_str(wc->status));
	if (wc->status || wc->opcode != UROCE_WC_RECV)
		return;
	/* It can overtake the event that brings the peer's seed. */
	if (connection->is_established) {
		traffic_verify(connection, "datagram", wc->imm_data,
			       plan_datagram(connection->peer.seed, wc->imm_data),
			       connection->memory->datagrams[wc->wr_id] + UROCE_GRH_SIZE,
			       wc->byte_len - UROCE_GRH_SIZE);
		check_is_new(connection, wc->imm_data);
		node.datagrams++;
	}
	post_receive(connection, wc->wr_id);
}
