/* SPDX-License-Identifier: BSD-3-Clause */
/* uroce-scale: what many connections cost, in memory, in time to make them, and in speed. */
#include "scale.h"

#include <getopt.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#define WARM_UP_NS (NS_PER_S / 10)

enum {
	MOST_CONNECTIONS = 1 << 18,
	DEEPEST = 1 << 12,
	REGION_SIZE = 4096,
};

static const char usage[] =
	"usage: uroce-scale [-d SPEC] [--peer SPEC] [OPTION]...\n"
	"\n"
	"Makes RC connections with both ends in this process, and keeps some of them busy with\n"
	"WRITEs. Each pipeline has a thread, which runs it for both ends. Prints one JSON object.\n"
	"\n"
	"  -d, --device SPEC     the sending device; by default $UROCE_DEVICE, or else udp\n"
	"      --peer SPEC       the receiving one; by default the same, so that no link is used\n"
	"  -q, --connections N   each is two QPs; 1 by default. As many regions are registered\n"
	"  -a, --active N        how many of them carry WRITEs; all by default\n"
	"  -s, --size BYTES      of a WRITE; 8 by default\n"
	"  -t, --depth N         WRITEs in flight on a connection; 64 by default\n"
	"  -l, --list N          WRITEs for each post and completion; 1 by default\n"
	"  -D, --duration S      seconds; 1 by default\n"
	"\n"
	"heap_bytes and resident_bytes are what the QPs and their traffic have added. us_per_qp is\n"
	"the time to create, connect and destroy one, and us_per_region to register and deregister.\n";

struct footprint {
	double heap, resident; /* bytes */
};

static struct options
parse_options(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "device", required_argument, NULL, 'd' },
		{ "peer", required_argument, NULL, 'P' },
		{ "connections", required_argument, NULL, 'q' },
		{ "active", required_argument, NULL, 'a' },
		{ "size", required_argument, NULL, 's' },
		{ "depth", required_argument, NULL, 't' },
		{ "list", required_argument, NULL, 'l' },
		{ "duration", required_argument, NULL, 'D' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct options options = {
		.connections = 1, .size = 8, .depth = 64, .list = 1, .duration_ns = NS_PER_S
	};
	int letter;

	while ((letter = getopt_long(argc, argv, "d:q:a:s:t:l:D:h", long_options, NULL)) != -1) {
		if (letter == 'd')
			options.spec = optarg;
		else if (letter == 'P')
			options.peer_spec = optarg;
		else if (letter == 'q')
			options.connections =
				parse_number("--connections", optarg, 1, MOST_CONNECTIONS);
		else if (letter == 'a')
			options.active = parse_number("--active", optarg, 1, MOST_CONNECTIONS);
		else if (letter == 's')
			options.size = parse_number("--size", optarg, 1, 1 << 30);
		else if (letter == 't')
			options.depth = parse_number("--depth", optarg, 1, DEEPEST);
		else if (letter == 'l')
			options.list = parse_number("--list", optarg, 1, DEEPEST);
		else if (letter == 'D')
			options.duration_ns = parse_duration_ns("--duration", optarg);
		else if (letter == 'h')
			exit(fputs(usage, stdout) == EOF);
		else
			refuse("--help lists the options");
	}
	if (optind < argc)
		refuse("'%s' belongs to no option; see --help", argv[optind]);
	if (options.active > options.connections || options.list > options.depth)
		refuse("--active can be at most --connections, and --list at most --depth");
	if (!options.active)
		options.active = options.connections;
	return options;
}

static double
now_s(const struct rig *rig)
{
	return (double)uroce_device_time_ns(rig->near.device) / NS_PER_S;
}

static struct footprint
footprint(void)
{
	const struct mallinfo2 heap = mallinfo2();
	struct rusage used;

	getrusage(RUSAGE_SELF, &used);
	return (struct footprint){ (double)(heap.uordblks + heap.hblkhd),
				   (double)used.ru_maxrss * 1024 };
}

/* Seconds to register and deregister one region for each connection, of memory that is there. */
static double
time_regions(const struct rig *rig)
{
	const uint32_t count = rig->options->connections;
	const size_t bytes = (size_t)count * REGION_SIZE;
	uint8_t *memory = check_made(uroce_alloc_buffer(rig->near.device, bytes), "get a buffer");
	struct uroce_mr **mrs = allocate(count, sizeof(struct uroce_mr *));

	for (size_t at = 0; at < bytes; at += REGION_SIZE)
		memory[at] = 1;

	const double start_s = now_s(rig);

	for (size_t i = 0; i < count; i++)
		mrs[i] = check_made(uroce_reg_mr(rig->near.pd, memory + i * REGION_SIZE,
						 REGION_SIZE, UROCE_ACCESS_LOCAL_WRITE),
				    "register");
	for (size_t i = 0; i < count; i++)
		check(uroce_dereg_mr(mrs[i]), "deregister");

	const double seconds = now_s(rig) - start_s;

	free(mrs);
	uroce_free_buffer(rig->near.device, memory, bytes);
	return seconds;
}

static uint64_t
counter(struct end end, const char *name)
{
	uint64_t value;

	check(uroce_read_counter(end.device, name, &value), "read a counter");
	return value;
}

int
main(int argc, char **argv)
{
	const struct options options = parse_options(argc, argv);
	const double qps = 2.0 * options.connections;
	struct rig rig;

	rig_open(&rig, &options);

	const struct footprint before = footprint();
	double qps_s = -now_s(&rig);

	rig_connect(&rig);
	qps_s += now_s(&rig);
	load_run(&rig, WARM_UP_NS);

	const double start_s = now_s(&rig);
	const uint64_t messages = load_run(&rig, options.duration_ns);
	const double per_s = (double)messages / (now_s(&rig) - start_s);
	const struct footprint after = footprint();

	qps_s -= now_s(&rig);
	rig_disconnect(&rig);
	qps_s += now_s(&rig);
	printf("{\"pipelines\": %u, \"qps\": %.0f, \"heap_bytes\": %.0f, "
	       "\"resident_bytes\": %.0f, \"us_per_qp\": %.3f, \"us_per_region\": %.3f, "
	       "\"messages\": %" PRIu64 ", \"mmsg_per_s\": %.4f, \"gbit_per_s\": %.3f, "
	       "\"packets_per_ack\": %.1f, \"retransmits\": %" PRIu64 "}\n",
	       rig.pipelines, qps, after.heap - before.heap, after.resident - before.resident,
	       1e6 * qps_s / qps, 1e6 * time_regions(&rig) / options.connections, messages,
	       per_s / 1e6, per_s * options.size * 8 / 1e9,
	       (double)(counter(rig.near, "tx_copied") + counter(rig.near, "tx_zero_copy")) /
		       (double)counter(rig.far, "tx_acks"),
	       counter(rig.near, "retransmits"));
	rig_close(&rig);
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
