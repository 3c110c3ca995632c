/* SPDX-License-Identifier: BSD-3-Clause */
/* Congestion notifications: one goes back for a marked packet, and one that comes slows the QP. */
#include "transport/emit.h"

enum {
	/* As adapters have them. */
	CNP_GAP_NS = 4000,
	CNP_DSCP = 48,
};

void
congestion_note_mark(struct uroce_qp *qp, const struct packet *packet)
{
	/* A datagram's sender has no path here, and an ACK's has nothing to slow down. */
	if (qp->type == UROCE_QPT_UD ||
	    packet->bth->opcode == (qp->opcode_base | OPERATION_ACKNOWLEDGE))
		return;
	qp_count(qp, COUNTER_rx_ecn_marks);
	qp->owes_cnp |= qp_now_ns(qp) - qp->notified_ns >= CNP_GAP_NS;
}

/* One that cannot leave is forgotten: if the queue lasts, so do the marks. */
void
congestion_notify(struct uroce_qp *qp)
{
	struct transport *transport = qp->transport;
	const uint16_t place = transport->net->outbox.count;
	struct emit emit;

	qp->owes_cnp = false;
	if (!path_use(&qp->path, transport->net) ||
	    !emit_begin_opcode(&emit, qp, &qp->path, OPCODE_CNP, 0, 0))
		return;
	emit.bth->flags = 0;
	emit.bth->qpn |= RTE_BE32(BTH_BECN);
	memset(emit.bth + 1, 0, sizeof(struct cnpeth));
	transport->cnp_paths[place] = qp->path;
	path_set_traffic_class(&transport->cnp_paths[place], CNP_DSCP << ECN_BITS | ECN_CAPABLE);
	emit.path = &transport->cnp_paths[place];
	emit_finish(&emit, qp);
	qp->notified_ns = qp_now_ns(qp);
	qp_count(qp, COUNTER_tx_cnps);
}

/* Where the link has no speed, the QP has recovered at twice the rate that met the queue. */
static void
start_slowing(struct uroce_qp *qp)
{
	const uint32_t link_kbps = qp->transport->net->link->bits_per_s / 1000;
	const uint32_t rate_kbps = link_kbps ? link_kbps : meter_kbps(&qp->meter, qp_now_ns(qp));

	dcqcn_start(&qp->dcqcn, slower_of(rate_kbps, qp->attr.rate_limit),
		    link_kbps ? link_kbps : 2 * rate_kbps);
}

/* A cut takes a round trip to show, so the notifications until then ask for nothing new. */
void
congestion_obey(struct uroce_qp *qp)
{
	const uint64_t now_ns = qp_now_ns(qp);
	struct dcqcn *dcqcn = &qp->dcqcn;

	qp_count(qp, COUNTER_rx_cnps);
	if (!qp->meter.start_ns || now_ns - dcqcn->cut_ns < RTE_MAX(qp->req.window.smooth_rtt_ns,
								    (uint32_t)DCQCN_PERIOD_NS))
		return;
	dcqcn_advance(dcqcn, now_ns);
	if (!dcqcn->rate_kbps)
		start_slowing(qp);
	dcqcn_cut(dcqcn, now_ns);
	qp->pace.next_ns = RTE_MAX(qp->pace.next_ns, now_ns);
	qp_count(qp, COUNTER_rate_cuts);
}
