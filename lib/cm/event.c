/* SPDX-License-Identifier: BSD-3-Clause */
/* Channels, and what their events say. All on the application's threads. */
#include "cm/cm.h"

#include <stdlib.h>

struct uroce_cm_channel *
uroce_create_cm_channel(void)
{
	struct uroce_cm_channel *channel = calloc(1, sizeof(*channel));

	if (!channel)
		return error_null(ENOMEM, "no memory for a channel");
	if (!event_queue_init(&channel->events))
		return channel;
	free(channel);
	return NULL;
}

int
uroce_destroy_cm_channel(struct uroce_cm_channel *channel)
{
	if (fork_check(channel->events.fork_depth))
		return -EPERM;
	if (channel->users)
		return error_set(EBUSY, "%u ids still use the channel; destroy them first",
				 channel->users);
	event_queue_free(&channel->events);
	free(channel);
	return 0;
}

int
uroce_cm_channel_fd(const struct uroce_cm_channel *channel)
{
	return channel->events.fd;
}

static void
describe_offer(struct uroce_cm_event *event, const struct uroce_cm_id *id, bool has_data)
{
	const struct cm_offer *theirs = &id->theirs;

	event->responder_resources = theirs->initiator_depth;
	event->initiator_depth = theirs->responder_resources;
	event->retry_count = id->retry_count;
	event->rnr_retry_count = theirs->rnr_retry_count;
	event->srq = theirs->has_srq;
	event->peer.qp_num = theirs->qpn;
	event->private_data_len = has_data ? theirs->data_length : 0;
	memcpy(event->private_data, theirs->data, event->private_data_len);
	if (cm_is_datagram(id) && !id->is_passive) {
		event->peer.ah_attr = id->route;
		event->peer.qkey = theirs->qkey;
	}
}

static void
describe(struct uroce_cm_event *event, const struct uroce_cm_id *id)
{
	switch (event->event) {
	case UROCE_CM_EVENT_ADDR_ERROR:
		event->status = -EHOSTUNREACH;
		break;
	case UROCE_CM_EVENT_CONNECT_REQUEST:
		event->listen_id = id->origin;
		describe_offer(event, id, true);
		break;
	case UROCE_CM_EVENT_CONNECT_RESPONSE:
	case UROCE_CM_EVENT_ESTABLISHED:
		describe_offer(event, id, !id->is_passive);
		break;
	case UROCE_CM_EVENT_CONNECT_ERROR:
	case UROCE_CM_EVENT_UNREACHABLE:
	case UROCE_CM_EVENT_REJECTED:
	case UROCE_CM_EVENT_DISCONNECTED:
		event->status = id->status;
		event->private_data_len = id->rejection_length;
		memcpy(event->private_data, id->rejection, id->rejection_length);
		break;
	default:
		break;
	}
}

int
uroce_get_cm_event(struct uroce_cm_channel *channel, int timeout_ms, struct uroce_cm_event *event)
{
	struct uroce_cm_event taken = { 0 };
	void *id;

	/* A wrong size must not cost an event. */
	if (SIZED_WRITE(event, &taken, struct uroce_cm_event, reserved))
		return -EINVAL;

	const int type = event_take(&channel->events, timeout_ms, &id);

	if (type < 0)
		return type;
	taken.event = type;
	taken.id = id;
	taken.context = taken.id->attr.context;
	describe(&taken, id);
	return SIZED_WRITE(event, &taken, struct uroce_cm_event, reserved);
}

static const char *
rejection_text(int reason)
{
	switch (reason) {
	case UROCE_CM_REJ_INVALID_SERVICE_ID:
		return "rejected: nobody listens on that port";
	case UROCE_CM_REJ_CONSUMER:
		return "rejected by the peer's application";
	case UROCE_CM_REJ_NO_RESOURCES:
		return "rejected: the peer lacks resources";
	case UROCE_CM_REJ_TIMEOUT:
	case UROCE_CM_REJ_INVALID_COMM_ID:
		return "rejected: the peer has given up";
	case UROCE_CM_REJ_INVALID_TRANSPORT_TYPE:
		return "rejected: the listener has another QP type";
	case UROCE_CM_REJ_STALE_CONNECTION:
		return "rejected: the QP has another connection";
	case UROCE_CM_REJ_INVALID_GID:
		return "rejected: the peer sees other addresses than we have used";
	case UROCE_CM_REJ_INVALID_MTU:
		return "rejected: no path MTU suits the peer";
	default:
		return "rejected by the peer's connection manager";
	}
}

const char *
uroce_cm_event_str(const struct uroce_cm_event *event)
{
	switch (event->event) {
	case UROCE_CM_EVENT_ADDR_RESOLVED:
		return "address resolved";
	case UROCE_CM_EVENT_CONNECT_REQUEST:
		return "connection requested";
	case UROCE_CM_EVENT_CONNECT_RESPONSE:
		return "connection accepted";
	case UROCE_CM_EVENT_CONNECT_ERROR:
		return "connection failed: the QP was gone or not in INIT";
	case UROCE_CM_EVENT_ADDR_ERROR:
	case UROCE_CM_EVENT_UNREACHABLE:
		return event->status == -EHOSTUNREACH
			       ? "unreachable: the peer, or the gateway to it, does not answer ARP or ND"
			       : "unreachable: the peer's connection manager does not answer";
	case UROCE_CM_EVENT_REJECTED:
		return rejection_text(event->status);
	case UROCE_CM_EVENT_ESTABLISHED:
		return "established";
	case UROCE_CM_EVENT_DISCONNECTED:
		return event->status == -ETIMEDOUT ? "disconnected: the peer does not answer"
		       : event->status == -ESTALE  ? "disconnected: the peer has begun again"
						   : "disconnected";
	case UROCE_CM_EVENT_TIMEWAIT_EXIT:
		return "time-wait over";
	default:
		return "unknown event";
	}
}
