/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Automatic path migration. An end clears the BTH's migration bit while it has an alternate path
 * ready, and sets it again when it has moved there.
 */
#include "transport/parts.h"

static void
enter(struct uroce_qp *qp, enum uroce_mig_state state)
{
	qp->attr.path_mig_state = state;
	qp->migration_bit = state == UROCE_MIG_MIGRATED ? BTH_MIGRATED : 0;
}

void
migrate_to_alternate(struct uroce_qp *qp)
{
	struct uroce_qp_attr *attr = &qp->attr;

	path_close(&qp->path);
	qp->path = qp->alternate;
	qp->alternate.next_hop = NULL;
	attr->ah_attr = attr->alt_ah_attr;
	attr->alt_ah_attr = (struct uroce_ah_attr){ 0 };
	qp->service_level = attr->ah_attr.sl;
	enter(qp, UROCE_MIG_MIGRATED);
	qp_count(qp, COUNTER_path_migrations);
	qp_raise(qp, UROCE_EVENT_PATH_MIG);
	if (!qp->is_reliable)
		return;
	attr->timeout = attr->alt_timeout;
	attr->alt_timeout = 0;
	retry_on_new_path(qp);
}

void
qp_set_migration(struct uroce_qp *qp, enum uroce_mig_state state)
{
	const bool is_ready = qp->attr.path_mig_state != UROCE_MIG_MIGRATED;

	if (!is_ready) {
		enter(qp, state);
	} else if (state == UROCE_MIG_MIGRATED) {
		migrate_to_alternate(qp);
		/* We may have nothing else to send, and the peer follows on any packet. */
		if (qp->is_reliable && qp->type != UROCE_QPT_XRC_SEND)
			qp->resp.reply = RTE_MAX(qp->resp.reply, REPLY_ACK);
	}
}

static bool
came_by_alternate(const struct uroce_qp *qp, const struct frame *frame)
{
	const struct addresses *ours = &qp->transport->net->link->addresses;

	return gid_equal(&frame->source, &qp->alternate.destination) &&
	       gid_equal(&frame->destination, &ours->list[qp->attr.alt_ah_attr.sgid_index].gid);
}

bool
migrate_receive(struct uroce_qp *qp, const struct packet *packet, const struct frame *frame)
{
	const bool has_moved = packet->bth->flags & BTH_MIGRATED;

	if ((packet->bth->opcode & TRANSPORT_MASK) != qp->opcode_base)
		return true;
	if (qp->attr.path_mig_state == UROCE_MIG_REARM) {
		if (!has_moved && gid_equal(&frame->source, &qp->path.destination))
			enter(qp, UROCE_MIG_ARMED);
	} else if (has_moved && came_by_alternate(qp, frame)) {
		migrate_to_alternate(qp);
	} else if (has_moved) {
		qp_raise(qp, UROCE_EVENT_PATH_MIG_ERR);
		return false;
	}
	return true;
}
