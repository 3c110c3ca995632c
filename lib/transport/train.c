/* SPDX-License-Identifier: BSD-3-Clause */
/* The middle packets of a long message, as a train. */
#include "transport/emit.h"

uint32_t
emit_train(struct uroce_qp *qp, const struct rte_mbuf *head, struct sg_cursor cursor, uint32_t most)
{
	struct transport *transport = qp->transport;
	struct outbox *outbox = &transport->net->outbox;
	struct span span;

	if (!transport_has_room(transport) || !outbox_room(outbox))
		return 0;

	const uint64_t paced = (transport->stop_bytes - transport->sent_bytes - 1) /
			       emit_wire_bytes(&qp->path, head->pkt_len);

	most = RTE_MIN(most, outbox_room(outbox) - 1);
	most = RTE_MIN((uint64_t)most, paced);
	if (!most || !sg_next(&cursor, most << qp->mtu_shift, &span) || touch_probe(&span))
		return 0;

	const uint32_t packets = outbox_extend(outbox, &span);

	emit_count(qp, &qp->path, packets, packets * head->pkt_len);
	counter_add(transport->counters, COUNTER_tx_zero_copy, packets);
	return packets;
}
