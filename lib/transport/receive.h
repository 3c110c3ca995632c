/* SPDX-License-Identifier: BSD-3-Clause */
/* The receive that a message goes to, from the QP's own queue or a shared one. */
#ifndef UROCE_TRANSPORT_RECEIVE_H
#define UROCE_TRANSPORT_RECEIVE_H

#include "transport/parts.h"

/* XRC: finds the SRQ that the peer has named. Returns false if there is none, or no longer. */
static inline bool
receive_find_srq(struct uroce_qp *qp)
{
	qp->source = id_table_find(&qp->xrcd->srqs, qp->resp.srq_number);
	return qp->source;
}

/* NULL if none is posted. */
static inline struct recv_wqe *
receive_current(const struct uroce_qp *qp)
{
	if (!qp->resp.taken)
		return wq_oldest(&qp->rq);
	return qp->resp.has_taken ? qp->resp.taken : wq_oldest(&qp->source->wq);
}

static inline void
receive_leave_srq(struct uroce_qp *qp, struct uroce_srq *srq)
{
	wq_retire(&srq->wq, false);
	if (unlikely(srq->limit) && wq_posted(&srq->wq) - wq_retired(&srq->wq) < srq->limit) {
		srq->limit = 0;
		event_note(&qp->transport->events, &srq->events, UROCE_EVENT_SRQ_LIMIT_REACHED);
	}
}

/* Makes the current receive the QP's own, since other QPs go on taking from an SRQ. */
static inline void
receive_keep(struct uroce_qp *qp)
{
	if (!qp->resp.taken || qp->resp.has_taken)
		return;

	struct uroce_srq *srq = qp->source;

	memcpy(qp->resp.taken, wq_oldest(&srq->wq), recv_wqe_size(srq->max_sge));
	qp->resp.has_taken = true;
	receive_leave_srq(qp, srq);
}

#endif
