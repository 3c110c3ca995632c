/* SPDX-License-Identifier: BSD-3-Clause */
#include "queue.h"

#include "../tool.h"

enum {
	/* One send in so many completes, and vouches for the others. */
	SIGNAL_EVERY = 32,
	SILENCE_LIMIT_S = 30,
};

struct region
region_create(struct fabric *fabric, size_t length, unsigned int remote_access)
{
	struct region region = { .length = length };

	region.bytes = check_made(uroce_alloc_buffer(fabric->device, length), "allocate a buffer");
	region.mr = check_made(uroce_reg_mr(fabric->pd, region.bytes, length,
					    UROCE_ACCESS_LOCAL_WRITE | remote_access),
			       "register a buffer");
	region.lkey = uroce_mr_lkey(region.mr);
	region.rkey = uroce_mr_rkey(region.mr);
	return region;
}

void
region_destroy(struct fabric *fabric, struct region *region)
{
	check(uroce_dereg_mr(region->mr), "deregister a buffer");
	uroce_free_buffer(fabric->device, region->bytes, region->length);
}

static uint32_t
send_queue_size(const struct queue *queue)
{
	return queue->depth + 2 * SIGNAL_EVERY;
}

static void
create_qp(struct queue *queue)
{
	const struct uroce_cq_init_attr cq = {
		.size = sizeof(cq),
		.cqe = send_queue_size(queue) + queue->depth,
		.flags = UROCE_CQ_SINGLE_THREAD,
	};
	struct uroce_qp_init_attr qp = {
		.size = sizeof(qp),
		.qp_type = UROCE_QPT_RC,
		.cap = { .max_send_wr = send_queue_size(queue),
			 .max_recv_wr = queue->depth,
			 .max_send_sge = 2,
			 .max_recv_sge = 1,
			 .max_inline_data = sizeof(struct command) },
		.flags = UROCE_QP_SINGLE_THREAD,
	};

	queue->cq = check_made(uroce_create_cq(queue->fabric->device, &cq), "create a CQ");
	qp.send_cq = qp.recv_cq = queue->cq;
	queue->qp = check_made(uroce_create_qp(queue->fabric->pd, &qp), "create a QP");
}

static void
post_receives(struct queue *queue, struct response *const buffers[], unsigned int count)
{
	struct uroce_recv_wr receives[QUEUE_BATCH];
	struct uroce_sge pieces[QUEUE_BATCH];

	for (unsigned int i = 0; i < count; i++) {
		pieces[i] = (struct uroce_sge){ (uintptr_t)buffers[i], sizeof(struct response),
						queue->responses.lkey };
		receives[i] = (struct uroce_recv_wr){
			.wr_id = pieces[i].addr,
			.next = i + 1 < count ? &receives[i + 1] : NULL,
			.sg_list = &pieces[i],
			.num_sge = 1,
		};
	}
	check(uroce_post_recv(queue->qp, receives, NULL), "post receives");
}

/* Returns false if none waits. Those of a queue that is gone have gone with it. */
static bool
take_event(struct fabric *fabric, struct uroce_cm_event *event)
{
	event->size = sizeof(*event);
	return !uroce_get_cm_event(fabric->channel, 0, event);
}

static void
await_event(struct queue *queue, enum uroce_cm_event_type expected)
{
	struct uroce_cm_event event;

	while (!take_event(queue->fabric, &event))
		uroce_poll_pipeline(queue->fabric->device, 0);
	if (event.event == UROCE_CM_EVENT_REJECTED && event.status == UROCE_CM_REJ_CONSUMER)
		fail("the target has rejected queue %u with transport status %u", queue->qid,
		     event.private_data[2] | event.private_data[3] << 8);
	if (event.event != expected || event.id != queue->id)
		fail("cannot connect queue %u: %s", queue->qid, uroce_cm_event_str(&event));
}

static void
establish(struct queue *queue, uint16_t controller_id)
{
	const struct queue_request request = {
		.qid = htole16(queue->qid),
		.host_receive_size = htole16(queue->depth + 1),
		.host_send_size = htole16(queue->depth),
		.controller_id = htole16(controller_id),
	};
	const struct uroce_conn_param param = {
		.size = sizeof(param),
		.private_data = &request,
		.private_data_len = sizeof(request),
	};

	check(uroce_cm_connect(queue->id, &param), "connect");
	await_event(queue, UROCE_CM_EVENT_ESTABLISHED);
}

void
queue_open(struct queue *queue, struct fabric *fabric, uint16_t qid, uint16_t depth,
	   uint16_t controller_id)
{
	const struct uroce_cm_id_attr attr = { .size = sizeof(attr), .channel = fabric->channel };

	*queue = (struct queue){
		.fabric = fabric,
		.qid = qid,
		.depth = depth,
		.commands = region_create(fabric, depth * sizeof(struct command), 0),
		.responses = region_create(fabric, depth * sizeof(struct response), 0),
	};
	queue->id = check_made(uroce_create_cm_id(fabric->device, &attr), "create a CM id");
	check(uroce_cm_resolve(queue->id, (struct sockaddr *)&fabric->target, 0),
	      "reach the target");
	await_event(queue, UROCE_CM_EVENT_ADDR_RESOLVED);
	create_qp(queue);
	check(uroce_cm_attach_qp(queue->id, queue->qp), "attach a QP");
	for (unsigned int i = 0; i < depth; i++) {
		struct response *buffer = (struct response *)queue->responses.bytes + i;

		post_receives(queue, &buffer, 1);
	}
	establish(queue, controller_id);
}

void
queue_close(struct queue *queue)
{
	struct uroce_cm_event event = { 0 };

	/* A target may end the other queues when one goes, so their events can be mixed in. */
	check(uroce_cm_disconnect(queue->id), "disconnect");
	while (!take_event(queue->fabric, &event) || event.id != queue->id)
		uroce_poll_pipeline(queue->fabric->device, 0);
	check(uroce_destroy_cm_id(queue->id), "destroy a CM id");
	check(uroce_destroy_qp(queue->qp), "destroy a QP");
	check(uroce_destroy_cq(queue->cq), "destroy a CQ");
	region_destroy(queue->fabric, &queue->commands);
	region_destroy(queue->fabric, &queue->responses);
}

bool
queue_has_room(const struct queue *queue)
{
	return queue->waiting < QUEUE_BATCH &&
	       queue->sends_added - queue->sends_completed < send_queue_size(queue);
}

struct command *
queue_add(struct queue *queue, uint16_t id, const struct uroce_sge *data)
{
	struct command *command = (struct command *)queue->commands.bytes + id;
	struct uroce_sge *pieces = queue->pieces[queue->waiting];
	struct uroce_send_wr *send = &queue->sends[queue->waiting++];

	*command = (struct command){ .flags = COMMAND_USES_SGL, .id = htole16(id) };
	pieces[0] =
		(struct uroce_sge){ (uintptr_t)command, sizeof(*command), queue->commands.lkey };
	if (data)
		pieces[1] = *data;
	send->next = send + 1;
	send->opcode = UROCE_WR_SEND;
	send->sg_list = pieces;
	send->num_sge = data ? 2 : 1;
	send->send_flags = data ? 0 : UROCE_SEND_INLINE;
	if (++queue->sends_added % SIGNAL_EVERY == 0)
		send->send_flags |= UROCE_SEND_SIGNALED;
	return command;
}

static void
post_waiting(struct queue *queue)
{
	queue->sends[queue->waiting - 1].next = NULL;
	queue->waiting = 0;
	check(uroce_post_send(queue->qp, queue->sends, NULL), "post commands");
}

static _Noreturn void
report_lost_connection(struct queue *queue, const struct uroce_wc *wc)
{
	const char *failure = uroce_qp_failure(queue->qp);
	struct uroce_cm_event event;

	if (take_event(queue->fabric, &event))
		failure = uroce_cm_event_str(&event);
	fail("queue %u has lost its connection: %s", queue->qid,
	     failure ? failure : uroce_wc_status_str(wc->status));
}

static void
note_silence(struct queue *queue)
{
	const uint64_t now_ns = uroce_device_time_ns(queue->fabric->device);

	if (!queue->silent_since_ns)
		queue->silent_since_ns = now_ns;
	else if (now_ns - queue->silent_since_ns > SILENCE_LIMIT_S * NS_PER_S)
		fail("queue %u has had no response for %d s", queue->qid, SILENCE_LIMIT_S);
}

unsigned int
queue_poll(struct queue *queue, struct response responses[QUEUE_BATCH])
{
	struct response *buffers[QUEUE_BATCH];
	struct uroce_wc wcs[QUEUE_BATCH];
	unsigned int count = 0;

	if (queue->waiting)
		post_waiting(queue);
	uroce_poll_pipeline(queue->fabric->device, 0);

	const int polled = uroce_poll_cq(queue->cq, QUEUE_BATCH, wcs);

	check(polled, "poll a CQ");
	for (const struct uroce_wc *wc = wcs; wc < wcs + polled; wc++) {
		if (wc->status)
			report_lost_connection(queue, wc);
		if (wc->opcode == UROCE_WC_SEND) {
			queue->sends_completed += SIGNAL_EVERY;
			continue;
		}
		if (wc->byte_len != sizeof(struct response))
			fail("the target has sent a response of %u bytes", wc->byte_len);
		buffers[count] = (struct response *)(uintptr_t)wc->wr_id;
		responses[count] = *buffers[count];
		count++;
	}
	if (!count) {
		note_silence(queue);
		return 0;
	}
	queue->silent_since_ns = 0;
	post_receives(queue, buffers, count);
	return count;
}

uint64_t
queue_execute(struct queue *queue, struct command command, const char *what)
{
	struct response responses[QUEUE_BATCH];
	unsigned int count = 0;

	command.flags = COMMAND_USES_SGL;
	command.sgl.type = SGL_KEYED;
	while (!count && !queue_has_room(queue))
		count = queue_poll(queue, responses);
	if (count)
		fail("the target has answered a command that was not in flight");
	*queue_add(queue, 0, NULL) = command;
	while (!count)
		count = queue_poll(queue, responses);
	if (count > 1 || responses[0].id)
		fail("the target has answered a command that was not in flight");

	const unsigned int status = response_status(&responses[0]);

	if (status)
		fail("cannot %s: %s (status %#x)", what, status_text(status), status);
	return le64toh(responses[0].result);
}

const char *
status_text(unsigned int status)
{
	switch (status) {
	case 0x002:
		return "invalid field";
	case 0x00b:
		return "no such namespace";
	case 0x080:
		return "LBA out of range";
	case 0x081:
		return "the namespace is full";
	case 0x182:
		return "invalid parameters; is the NQN right?";
	case 0x184:
		return "this host is not allowed; see --host-nqn";
	case 0x280:
		return "write fault";
	case 0x281:
		return "unrecovered read error";
	default:
		return "the target reports an error";
	}
}
