/* SPDX-License-Identifier: BSD-3-Clause */
/* A server that sleeps in poll() until a request comes, and answers it in capitals. */
#include <ctype.h>
#include <err.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uroce/uroce.h>

#define CHECK(ok) ((ok) ? (void)0 : errx(EXIT_FAILURE, "%s", uroce_last_error()))

enum {
	TEXT_SIZE = 32
};

struct end {
	struct uroce_mr *mr;
	struct uroce_cq *cq;
	struct uroce_qp *qp;
	struct uroce_comp_channel *channel;
	char text[TEXT_SIZE];
};

static struct uroce_device *device;
static struct uroce_pd *pd;

/* A device can talk to its own address, so the default one will do. */
static void
open_device(void)
{
	CHECK(device = uroce_open_device(NULL, NULL));
	CHECK(pd = uroce_alloc_pd(device));
}

static void
open_end(struct end *end)
{
	struct uroce_cq_init_attr cq = { .size = sizeof(cq), .cqe = 4 };
	CHECK(cq.channel = end->channel = uroce_create_comp_channel(device));
	CHECK(end->cq = uroce_create_cq(device, &cq));

	struct uroce_qp_init_attr qp = { .size = sizeof(qp), .qp_type = UROCE_QPT_RC };
	qp.send_cq = qp.recv_cq = end->cq;
	qp.cap = (struct uroce_qp_cap){ .max_send_wr = 3,
					.max_recv_wr = 1,
					.max_send_sge = 1,
					.max_recv_sge = 1,
					.max_inline_data = TEXT_SIZE };
	CHECK(end->qp = uroce_create_qp(pd, &qp));
	CHECK(end->mr = uroce_reg_mr(pd, end->text, TEXT_SIZE, UROCE_ACCESS_LOCAL_WRITE));
}

static void
connect_to(struct end *end, struct end *peer)
{
	struct uroce_endpoint endpoint;

	CHECK(uroce_query_endpoint(peer->qp, &endpoint) == 0);
	CHECK(uroce_connect_qp(end->qp, &endpoint) == 0);
}

static void
close_end(struct end *end)
{
	CHECK(uroce_destroy_qp(end->qp) == 0);
	CHECK(uroce_destroy_cq(end->cq) == 0);
	CHECK(uroce_destroy_comp_channel(end->channel) == 0);
	CHECK(uroce_dereg_mr(end->mr) == 0);
}

static void
post_receive(struct end *end)
{
	struct uroce_sge sge = { (uintptr_t)end->text, TEXT_SIZE, uroce_mr_lkey(end->mr) };

	CHECK(uroce_post_recv(end->qp, &(struct uroce_recv_wr){ .sg_list = &sge, .num_sge = 1 },
			      NULL) == 0);
}

/* Inline data is copied during the post, and needs no key. */
static void
post_send(struct end *end, const char *text)
{
	struct uroce_sge sge = { (uintptr_t)text, strlen(text) + 1, 0 };
	struct uroce_send_wr wr = {
		.opcode = UROCE_WR_SEND,
		.send_flags = UROCE_SEND_INLINE | UROCE_SEND_SIGNALED,
		.sg_list = &sge,
		.num_sge = 1,
	};

	CHECK(uroce_post_send(end->qp, &wr, NULL) == 0);
}

/* A real server would have its sockets and timers in the same poll(). */
static void
sleep_until_event(struct end *end)
{
	struct pollfd fds[] = {
		{ .fd = uroce_comp_channel_fd(end->channel), .events = POLLIN },
		{ .fd = uroce_async_fd(device), .events = POLLIN },
	};
	struct uroce_async_event event;
	struct uroce_cq *cq;

	if (poll(fds, 2, -1) < 0)
		err(EXIT_FAILURE, "poll");
	if (fds[0].revents)
		CHECK(uroce_get_cq_event(end->channel, 0, &cq) == 0);
	if (fds[1].revents && uroce_get_async_event(device, 0, &event) == 0)
		warnx("%s", uroce_event_type_str(event.event_type));
}

/* Arm, poll, and only then sleep: a completion from before the arming raises no event. */
static void
wait_for_message(struct end *end)
{
	struct uroce_wc wc;

	for (;;) {
		CHECK(uroce_req_notify_cq(end->cq, false) == 0);

		const int polled = uroce_poll_cq(end->cq, 1, &wc);

		CHECK(polled >= 0);
		if (!polled)
			sleep_until_event(end);
		else if (wc.status != UROCE_WC_SUCCESS)
			errx(EXIT_FAILURE, "%s", uroce_qp_failure(end->qp));
		else if (wc.opcode == UROCE_WC_RECV)
			return;
	}
}

/* An empty request ends it. */
static void *
serve(void *argument)
{
	struct end *server = argument;

	for (;;) {
		char answer[TEXT_SIZE] = "";

		wait_for_message(server);
		if (!server->text[0])
			return NULL;
		for (int i = 0; i < TEXT_SIZE - 1; i++)
			answer[i] = (char)toupper((unsigned char)server->text[i]);
		post_receive(server);
		post_send(server, answer);
	}
}

static void
ask(struct end *client, const char *request, const char *expected)
{
	post_receive(client);
	post_send(client, request);
	wait_for_message(client);
	if (strcmp(client->text, expected) != 0)
		errx(EXIT_FAILURE, "the answer to \"%s\" is wrong", request);
	printf("%s: %s\n", request, client->text);
}

int
main(void)
{
	struct end server = { 0 }, client = { 0 };
	pthread_t thread;

	open_device();
	open_end(&server);
	open_end(&client);
	connect_to(&server, &client);
	connect_to(&client, &server);
	post_receive(&server);
	if (pthread_create(&thread, NULL, serve, &server) != 0)
		errx(EXIT_FAILURE, "no thread for the server");

	ask(&client, "wake up", "WAKE UP");
	ask(&client, "and again", "AND AGAIN");
	post_send(&client, "");
	pthread_join(thread, NULL);

	close_end(&client);
	close_end(&server);
	CHECK(uroce_dealloc_pd(pd) == 0);
	CHECK(uroce_close_device(device) == 0);
	return EXIT_SUCCESS;
}
