/* SPDX-License-Identifier: BSD-3-Clause */
/* Watching a connection's QP: for its first packet, its failure and the death of its peer. */
#include "cm/cm.h"

enum {
	DEFAULT_KEEPALIVE_MS = 10000,
	/* Counted, not timed, so a pause of our own is not held against the peer. */
	SILENT_TICKS = 8,
	PHASES = 256,
};

void
cm_collect_news(struct manager *manager)
{
	if (!manager->hooks.has_mail)
		return;
	manager->hooks.has_mail = false;
	for (struct uroce_cm_id *next, *id = atomic_exchange(&manager->news, NULL); id; id = next) {
		next = id->next_news;
		id->has_news = false;
		cm_wake(id);
	}
}

void
cm_post_news(struct uroce_cm_id *id)
{
	struct manager *manager = id->manager;

	if (atomic_exchange(&id->has_news, true))
		return;
	id->next_news = manager->news;
	while (!atomic_compare_exchange_weak(&manager->news, &id->next_news, id))
		;
	manager->hooks.has_mail = true;
	id->qp->pipeline->knocks |= 1U << FIRST_PIPELINE;
}

/* The manager's own pipeline does it later in the round; it may be looping its outbox back now. */
static void
send_from(const struct uroce_qp *qp)
{
	if (qp->pipeline->index != FIRST_PIPELINE)
		egress_burst(qp->pipeline);
}

static int
look(void *argument)
{
	struct qp_call *call = argument;

	call->fault = call->qp->fault;
	call->has_heard = call->qp->resp.has_heard;
	call->qkey = call->qp->attr.qkey;
	return 0;
}

static struct qp_call
look_at_qp(struct uroce_cm_id *id)
{
	struct qp_call call = { .id = id, .qp = id->qp };

	cm_call_on_qp(look, &call);
	return call;
}

uint32_t
cm_qp_qkey(struct uroce_cm_id *id)
{
	return look_at_qp(id).qkey;
}

static int
send_last_reply(void *argument)
{
	const struct qp_call *call = argument;

	if (qp_send_last_reply(call->qp))
		send_from(call->qp);
	return 0;
}

static void
lose_peer(struct uroce_cm_id *id)
{
	cm_count(id->manager, COUNTER_dead_peers);
	cm_disconnected(id, -ETIMEDOUT, MAD_DREQ);
}

void
cm_check_qp(struct uroce_cm_id *id)
{
	if (!id->qp)
		return;

	struct qp_call seen = look_at_qp(id);

	if (id->state == CM_REP_SENT && seen.has_heard) {
		cm_established(id);
		cm_raise(id, UROCE_CM_EVENT_ESTABLISHED);
	}
	if (id->state == CM_ESTABLISHED &&
	    fault_table[seen.fault].send_status == UROCE_WC_RETRY_EXC_ERR)
		lose_peer(id);
	/* The peer's last message may have been delivered, so its ACK goes ahead of our farewell.
	 */
	if (id->unsent && id->state > CM_ESTABLISHED)
		cm_call_on_qp(send_last_reply, &seen);
}

static uint64_t
tick_ns(const struct uroce_cm_id *id)
{
	const uint32_t period_ms =
		id->attr.keepalive_ms ? id->attr.keepalive_ms : DEFAULT_KEEPALIVE_MS;

	return (uint64_t)period_ms * NS_PER_MS / SILENT_TICKS;
}

/* The ID is random, and keeps connections that began together from probing together. */
void
cm_start_keepalive(struct uroce_cm_id *id)
{
	id->silent_ticks = 0;
	if (id->qp && id->qp->is_reliable && id->attr.keepalive_ms != UROCE_CM_NO_KEEPALIVE)
		cm_set_timer(id, tick_ns(id) * (id->ours.comm_id % PHASES + 1) / PHASES);
	else
		wheel_cancel(&id->manager->wheel, &id->timer);
}

static int
take_sign_of_life(void *argument)
{
	struct qp_call *call = argument;

	call->fault = call->qp->fault;
	call->has_heard = call->qp->is_peer_alive;
	call->qp->is_peer_alive = false;
	return 0;
}

/* A QP that has failed for another reason has told its application already. */
void
cm_keepalive_tick(struct uroce_cm_id *id)
{
	struct qp_call seen = { .id = id, .qp = id->qp };

	if (!id->qp || cm_call_on_qp(take_sign_of_life, &seen) || seen.fault)
		return;
	id->silent_ticks = seen.has_heard ? 0 : id->silent_ticks + 1;
	if (id->silent_ticks == SILENT_TICKS) {
		lose_peer(id);
		return;
	}
	id->owes_probe = id->silent_ticks;
	if (id->owes_probe)
		cm_wake(id);
	cm_set_timer(id, tick_ns(id));
}

static int
probe(void *argument)
{
	const struct qp_call *call = argument;

	if (!call->qp->fault)
		qp_probe(call->qp, COUNTER_keepalive_probes);
	send_from(call->qp);
	return 0;
}

bool
cm_probe(struct uroce_cm_id *id)
{
	if (!outbox_room(&id->manager->net->outbox))
		return false;
	if (id->qp)
		cm_call_on_qp(probe, &(struct qp_call){ .id = id, .qp = id->qp });
	id->owes_probe = false;
	return true;
}
