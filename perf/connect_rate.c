/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * uroce-connect-rate: how many connections the connection manager sets up and tears down in a
 * second. For each, both ends create an id and a QP, shake hands, disconnect and destroy the two.
 */
#include "tool.h"

#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	QUEUE_DEPTH = 16,
	MOST_AT_ONCE = 1024,
};

static const char usage[] =
	"usage: uroce-connect-rate [-d SPEC] [-p PORT]                      serves until a signal\n"
	"       uroce-connect-rate [-d SPEC] [-p PORT] [OPTION]... ADDRESS  measures\n"
	"\n"
	"Sets up RC connections, each with new QPs, and tears each down once it is established.\n"
	"\n"
	"  -d, --device SPEC   the device; by default $UROCE_DEVICE, or else udp\n"
	"  -p, --port N        7471 by default\n"
	"  -q, --depth N       connections under way at once, up to 1024; 16 by default\n"
	"  -D, --duration S    seconds; 1 by default\n"
	"      --json          print the result as one JSON object\n";

struct options {
	const char *spec;
	bool is_client, prints_json;
	/* The server's, at both ends. */
	struct sockaddr_storage address;
	uint32_t depth;
	uint64_t duration_ns;
};

/* All connections share these. Nothing is posted, so the CQ stays empty. */
struct end {
	struct uroce_device *device;
	struct uroce_pd *pd;
	struct uroce_cq *cq;
	struct uroce_cm_channel *channel;
	uint64_t established, open;
};

static volatile sig_atomic_t is_stopping;

static struct options
parse_options(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "device", required_argument, NULL, 'd' },
		{ "port", required_argument, NULL, 'p' },
		{ "depth", required_argument, NULL, 'q' },
		{ "duration", required_argument, NULL, 'D' },
		{ "json", no_argument, NULL, 'J' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct options options = { .depth = 16, .duration_ns = NS_PER_S };
	uint16_t port = 7471;
	char any[] = "::";
	int letter;

	while ((letter = getopt_long(argc, argv, "d:p:q:D:h", long_options, NULL)) != -1) {
		switch (letter) {
		case 'd':
			options.spec = optarg;
			break;
		case 'p':
			port = (uint16_t)parse_number("--port", optarg, 1, UINT16_MAX);
			break;
		case 'q':
			options.depth = (uint32_t)parse_number("--depth", optarg, 1, MOST_AT_ONCE);
			break;
		case 'D':
			options.duration_ns = parse_duration_ns("--duration", optarg);
			break;
		case 'J':
			options.prints_json = true;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		default:
			refuse("--help lists the options");
		}
	}
	if (argc - optind > 1)
		refuse("give one address, or none to serve; see --help");
	options.is_client = optind < argc;
	options.address = parse_address(options.is_client ? argv[optind] : any, port);
	return options;
}

static struct end
open_end(const char *spec)
{
	const struct uroce_cq_init_attr cq = { .size = sizeof(cq), .cqe = 1 };
	struct end end = { .device = open_device(spec) };

	end.pd = check_made(uroce_alloc_pd(end.device), "allocate a protection domain");
	end.cq = check_made(uroce_create_cq(end.device, &cq), "create a CQ");
	end.channel = check_made(uroce_create_cm_channel(), "create a CM channel");
	return end;
}

static void
close_end(struct end *end)
{
	check(uroce_destroy_cm_channel(end->channel), "destroy the CM channel");
	check(uroce_destroy_cq(end->cq), "destroy the CQ");
	check(uroce_dealloc_pd(end->pd), "free the protection domain");
	check(uroce_close_device(end->device), "close the device");
}

static struct uroce_qp *
create_qp(struct end *end)
{
	const struct uroce_qp_init_attr attr = {
		.size = sizeof(attr),
		.qp_type = UROCE_QPT_RC,
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.cap = { QUEUE_DEPTH, QUEUE_DEPTH, 1, 1, 0 },
	};

	end->open++;
	return check_made(uroce_create_qp(end->pd, &attr), "create a QP");
}

/* A connection's id has its QP for a context. */
static struct uroce_cm_id_attr
id_attr(struct end *end, struct uroce_qp *qp)
{
	return (struct uroce_cm_id_attr){ .size = sizeof(struct uroce_cm_id_attr),
					  .channel = end->channel,
					  .context = qp };
}

static void
begin_connection(struct end *end, const struct sockaddr_storage *server)
{
	const struct uroce_cm_id_attr attr = id_attr(end, create_qp(end));
	struct uroce_cm_id *id = check_made(uroce_create_cm_id(end->device, &attr), "create an id");

	check(uroce_cm_resolve(id, (const struct sockaddr *)server, 0), "reach the server");
	check(uroce_cm_attach_qp(id, attr.context), "attach a QP");
	check(uroce_cm_connect(id, NULL), "connect");
}

static void
accept_connection(struct end *end, struct uroce_cm_id *id)
{
	const struct uroce_cm_id_attr attr = id_attr(end, create_qp(end));

	check(uroce_modify_cm_id(id, &attr), "take over an id");
	check(uroce_cm_attach_qp(id, attr.context), "attach a QP");
	check(uroce_cm_accept(id, NULL), "accept");
}

static void
handle_event(struct end *end, const struct uroce_cm_event *event, bool is_client)
{
	switch (event->event) {
	case UROCE_CM_EVENT_ADDR_RESOLVED:
		break;
	case UROCE_CM_EVENT_CONNECT_REQUEST:
		accept_connection(end, event->id);
		break;
	case UROCE_CM_EVENT_ESTABLISHED:
		end->established++;
		if (is_client)
			check(uroce_cm_disconnect(event->id), "disconnect");
		break;
	case UROCE_CM_EVENT_DISCONNECTED:
		if (event->status)
			fail("a connection has ended badly: %s", uroce_cm_event_str(event));
		check(uroce_destroy_cm_id(event->id), "destroy an id");
		check(uroce_destroy_qp(event->context), "destroy a QP");
		end->open--;
		break;
	default:
		fail("a connection has failed: %s", uroce_cm_event_str(event));
	}
}

static void
run_round(struct end *end, bool is_client)
{
	struct uroce_cm_event event = { .size = sizeof(event) };

	uroce_poll_pipeline(end->device, 0);
	while (!uroce_get_cm_event(end->channel, 0, &event))
		handle_event(end, &event, is_client);
}

static void
stop(int number)
{
	is_stopping = number;
}

static void
serve(struct end *end, const struct options *options)
{
	const struct uroce_cm_id_attr attr = id_attr(end, NULL);
	struct uroce_cm_id *id = check_made(uroce_create_cm_id(end->device, &attr), "create an id");

	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	check(uroce_cm_bind(id, (const struct sockaddr *)&options->address), "bind");
	check(uroce_cm_listen(id, MOST_AT_ONCE), "listen");
	puts("listening");
	fflush(stdout);
	while (!is_stopping)
		run_round(end, false);
	if (end->open)
		fail("stopped with %" PRIu64 " connections under way", end->open);
	check(uroce_destroy_cm_id(id), "stop listening");
	printf("served %" PRIu64 " connections\n", end->established);
}

static void
measure(struct end *end, const struct options *options)
{
	wait_for_link(end->device);

	const uint64_t start_ns = uroce_device_time_ns(end->device);

	do {
		while (end->open < options->depth)
			begin_connection(end, &options->address);
		run_round(end, true);
	} while (uroce_device_time_ns(end->device) - start_ns < options->duration_ns);
	while (end->open)
		run_round(end, true);

	const double seconds = (double)(uroce_device_time_ns(end->device) - start_ns) / NS_PER_S;
	const double rate = (double)end->established / seconds;

	if (options->prints_json)
		printf("{\"depth\": %u, \"connections\": %" PRIu64
		       ", \"seconds\": %.6f, \"connections_per_s\": %.1f}\n",
		       options->depth, end->established, seconds, rate);
	else
		printf("%" PRIu64 " connections set up and torn down in %.2f s, %u at a time: "
		       "%.0f per second\n",
		       end->established, seconds, options->depth, rate);
}

int
main(int argc, char **argv)
{
	const struct options options = parse_options(argc, argv);
	struct end end = open_end(options.spec);

	if (options.is_client)
		measure(&end, &options);
	else
		serve(&end, &options);
	close_end(&end);
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
