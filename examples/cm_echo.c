/* SPDX-License-Identifier: BSD-3-Clause */
/* A client that finds an echo server by address and port. The two share nothing but a device. */
#include <arpa/inet.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uroce/uroce.h>

#define CHECK(ok) ((ok) ? (void)0 : errx(EXIT_FAILURE, "%s", uroce_last_error()))

#define SERVER "192.0.2.1"
#define PROTOCOL "echo/1"

enum {
	PORT = 7471,
	TEXT_SIZE = 32,
};

struct end {
	struct uroce_cm_channel *events;
	struct uroce_cm_id *id;
	struct uroce_mr *mr;
	struct uroce_cq *cq;
	struct uroce_qp *qp;
	char text[TEXT_SIZE];
};

static struct uroce_device *device;
static struct uroce_pd *pd;

/* A device can talk to its own address, so this link needs no peer. */
static void
open_device(void)
{
	char spec[128];

	snprintf(spec, sizeof(spec),
		 "memif,socket=/tmp/uroce-example-%d,role=server,addr=" SERVER "/24", getpid());
	CHECK(device = uroce_open_device(spec, NULL));
	CHECK(pd = uroce_alloc_pd(device));
}

static struct uroce_cm_id *
create_id(struct uroce_cm_channel *events)
{
	struct uroce_cm_id_attr attr = { .size = sizeof(attr), .channel = events };
	struct uroce_cm_id *id;

	CHECK(id = uroce_create_cm_id(device, &attr));
	return id;
}

static struct uroce_cm_event
next_event(struct end *end)
{
	struct uroce_cm_event event = { .size = sizeof(event) };

	CHECK(uroce_get_cm_event(end->events, -1, &event) == 0);
	return event;
}

static struct uroce_cm_event
expect_event(struct end *end, enum uroce_cm_event_type type)
{
	struct uroce_cm_event event = next_event(end);

	if (event.event != type)
		errx(EXIT_FAILURE, "%s", uroce_cm_event_str(&event));
	return event;
}

/* The id drives the QP from here on. The receive is there before the peer can send. */
static void
attach_qp(struct end *end)
{
	struct uroce_cq_init_attr cq = { .size = sizeof(cq), .cqe = 2 };
	CHECK(end->cq = uroce_create_cq(device, &cq));

	struct uroce_qp_init_attr qp = { .size = sizeof(qp), .qp_type = UROCE_QPT_RC };
	qp.send_cq = qp.recv_cq = end->cq;
	qp.cap = (struct uroce_qp_cap){ .max_send_wr = 1,
					.max_recv_wr = 1,
					.max_send_sge = 1,
					.max_recv_sge = 1,
					.max_inline_data = TEXT_SIZE };
	CHECK(end->qp = uroce_create_qp(pd, &qp));
	CHECK(uroce_cm_attach_qp(end->id, end->qp) == 0);

	CHECK(end->mr = uroce_reg_mr(pd, end->text, TEXT_SIZE, UROCE_ACCESS_LOCAL_WRITE));
	struct uroce_sge sge = { (uintptr_t)end->text, TEXT_SIZE, uroce_mr_lkey(end->mr) };
	CHECK(uroce_post_recv(end->qp, &(struct uroce_recv_wr){ .sg_list = &sge, .num_sge = 1 },
			      NULL) == 0);
}

static void
close_connection(struct end *end)
{
	CHECK(uroce_destroy_cm_id(end->id) == 0);
	CHECK(uroce_destroy_qp(end->qp) == 0);
	CHECK(uroce_destroy_cq(end->cq) == 0);
	CHECK(uroce_dereg_mr(end->mr) == 0);
}

static void
post_send(struct end *end, const char *text, uint32_t length)
{
	struct uroce_sge sge = { (uintptr_t)text, length, 0 };
	struct uroce_send_wr wr = {
		.opcode = UROCE_WR_SEND,
		.send_flags = UROCE_SEND_INLINE,
		.sg_list = &sge,
		.num_sge = 1,
	};

	CHECK(uroce_post_send(end->qp, &wr, NULL) == 0);
}

/* Returns its length. If the connection ends instead, the receive is flushed. */
static uint32_t
wait_for_message(struct end *end)
{
	struct uroce_wc wc;
	int polled;

	while (!(polled = uroce_poll_cq(end->cq, 1, &wc)))
		usleep(100);
	CHECK(polled == 1);
	if (wc.status != UROCE_WC_SUCCESS)
		errx(EXIT_FAILURE, "%s", uroce_wc_status_str(wc.status));
	return wc.byte_len;
}

/* Each request comes with an id of its own. Its private data decides, before any QP exists. */
static void *
serve(void *argument)
{
	static const char refusal[] = "only " PROTOCOL " is spoken here";
	struct end *server = argument;

	for (;;) {
		struct uroce_cm_event request =
			expect_event(server, UROCE_CM_EVENT_CONNECT_REQUEST);

		server->id = request.id;
		if (!memcmp(request.private_data, PROTOCOL, sizeof(PROTOCOL)))
			break;
		CHECK(uroce_cm_reject(server->id, refusal, sizeof(refusal)) == 0);
		CHECK(uroce_destroy_cm_id(server->id) == 0);
	}
	attach_qp(server);
	CHECK(uroce_cm_accept(server->id, NULL) == 0);
	expect_event(server, UROCE_CM_EVENT_ESTABLISHED);
	post_send(server, server->text, wait_for_message(server));
	expect_event(server, UROCE_CM_EVENT_DISCONNECTED);
	close_connection(server);
	return NULL;
}

static void
call(struct end *client, const struct sockaddr *server, const char *protocol, const char *text)
{
	const struct uroce_conn_param param = {
		.size = sizeof(param),
		.private_data = protocol,
		.private_data_len = strlen(protocol),
	};

	client->id = create_id(client->events);
	CHECK(uroce_cm_resolve(client->id, server, 0) == 0);
	expect_event(client, UROCE_CM_EVENT_ADDR_RESOLVED);
	attach_qp(client);
	CHECK(uroce_cm_connect(client->id, &param) == 0);

	struct uroce_cm_event answer = next_event(client);

	if (answer.event == UROCE_CM_EVENT_ESTABLISHED) {
		post_send(client, text, strlen(text));
		printf("%s came back with: %.*s\n", protocol, (int)wait_for_message(client),
		       client->text);
		CHECK(uroce_cm_disconnect(client->id) == 0);
		expect_event(client, UROCE_CM_EVENT_DISCONNECTED);
	} else if (answer.event == UROCE_CM_EVENT_REJECTED &&
		   answer.status == UROCE_CM_REJ_CONSUMER) {
		printf("%s was refused: %.*s\n", protocol, (int)answer.private_data_len,
		       (const char *)answer.private_data);
	} else {
		errx(EXIT_FAILURE, "%s", uroce_cm_event_str(&answer));
	}
	close_connection(client);
}

int
main(void)
{
	const struct sockaddr_in address = {
		.sin_family = AF_INET,
		.sin_addr.s_addr = inet_addr(SERVER),
		.sin_port = htons(PORT),
	};
	struct end server = { 0 }, client = { 0 };
	pthread_t thread;

	open_device();
	CHECK(server.events = uroce_create_cm_channel());
	CHECK(client.events = uroce_create_cm_channel());

	struct uroce_cm_id *listener = create_id(server.events);
	CHECK(uroce_cm_bind(listener, (const struct sockaddr *)&address) == 0);
	CHECK(uroce_cm_listen(listener, 0) == 0);
	if (pthread_create(&thread, NULL, serve, &server) != 0)
		errx(EXIT_FAILURE, "no thread for the server");

	call(&client, (const struct sockaddr *)&address, "echo/2", "Anybody there?");
	call(&client, (const struct sockaddr *)&address, PROTOCOL, "Hello by address and port");
	pthread_join(thread, NULL);

	CHECK(uroce_destroy_cm_id(listener) == 0);
	CHECK(uroce_destroy_cm_channel(client.events) == 0);
	CHECK(uroce_destroy_cm_channel(server.events) == 0);
	CHECK(uroce_dealloc_pd(pd) == 0);
	CHECK(uroce_close_device(device) == 0);
	return EXIT_SUCCESS;
}
