/* SPDX-License-Identifier: BSD-3-Clause */
#include "options.h"

#include "../tool.h"
#include "protocol.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum {
	LARGEST_SIZE = 1 << 20,
	LARGEST_DEPTH = 1024,
};

static const char usage[] =
	"usage: uroce-nvmf-load read|write|randread|randwrite --nqn NQN [OPTION]... ADDRESS\n"
	"\n"
	"Loads an NVMe over Fabrics target through one I/O queue. Writes store a pattern, and\n"
	"reads are checked against it. Writes and --fill DESTROY what the namespace holds.\n"
	"\n"
	"  -d, --device SPEC     the device; by default $UROCE_DEVICE, or else udp\n"
	"      --nqn NQN         the subsystem\n"
	"      --host-nqn NQN    who we claim to be\n"
	"  -p, --port N          4420 by default\n"
	"  -n, --namespace N     1 by default\n"
	"  -s, --size SIZE       of each command, up to 1M; 4k by default\n"
	"  -q, --depth N         commands in flight, up to 1024; 128 by default\n"
	"  -D, --duration S      seconds; by default, as many commands as cover the span once\n"
	"      --span SIZE       use only the start of the namespace\n"
	"      --seed N          chooses the pattern and the random order; 1 by default\n"
	"      --fill            write the pattern over the span first, outside the timing\n"
	"      --no-verify       do not check what is read\n"
	"      --json            print the result as one JSON object\n";

static const struct option long_options[] = {
	{ "device", required_argument, NULL, 'd' },
	{ "nqn", required_argument, NULL, 'N' },
	{ "host-nqn", required_argument, NULL, 'H' },
	{ "port", required_argument, NULL, 'p' },
	{ "namespace", required_argument, NULL, 'n' },
	{ "size", required_argument, NULL, 's' },
	{ "depth", required_argument, NULL, 'q' },
	{ "duration", required_argument, NULL, 'D' },
	{ "span", required_argument, NULL, 'S' },
	{ "seed", required_argument, NULL, 'R' },
	{ "fill", no_argument, NULL, 'F' },
	{ "no-verify", no_argument, NULL, 'V' },
	{ "json", no_argument, NULL, 'J' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static struct workload
parse_workload(char *word)
{
	static const struct workload workloads[] = {
		{ "read", false, false },
		{ "write", true, false },
		{ "randread", false, true },
		{ "randwrite", true, true },
	};

	word = trim(word);
	for (size_t i = 0; i < sizeof(workloads) / sizeof(workloads[0]); i++)
		if (!strcasecmp(word, workloads[i].name))
			return workloads[i];
	refuse("'%s' is no workload; choose read, write, randread or randwrite", word);
}

static const char *
parse_nqn(const char *option, char *text)
{
	text = trim(text);
	if (!*text || strlen(text) > LONGEST_NQN)
		refuse("%s takes a name of 1 to %d bytes", option, LONGEST_NQN);
	return text;
}

static void
take_option(struct options *options, uint16_t *port, int letter)
{
	switch (letter) {
	case 'd':
		options->spec = optarg;
		break;
	case 'N':
		options->nqn = parse_nqn("--nqn", optarg);
		break;
	case 'H':
		options->host_nqn = parse_nqn("--host-nqn", optarg);
		break;
	case 'p':
		*port = (uint16_t)parse_number("--port", optarg, 1, UINT16_MAX);
		break;
	case 'n':
		options->nsid = (uint32_t)parse_number("--namespace", optarg, 1, UINT32_MAX - 1);
		break;
	case 's':
		options->size = (uint32_t)parse_number("--size", optarg, 512, LARGEST_SIZE);
		break;
	case 'q':
		options->depth = (uint16_t)parse_number("--depth", optarg, 1, LARGEST_DEPTH);
		break;
	case 'D':
		options->duration_ns = parse_duration_ns("--duration", optarg);
		break;
	case 'S':
		options->span = parse_number("--span", optarg, 512, UINT64_MAX);
		break;
	case 'R':
		options->seed = parse_number("--seed", optarg, 0, UINT64_MAX);
		break;
	case 'F':
		options->fills = true;
		break;
	case 'V':
		options->verifies = false;
		break;
	case 'J':
		options->prints_json = true;
		break;
	case 'h':
		fputs(usage, stdout);
		exit(EXIT_SUCCESS);
	default:
		refuse("--help lists the options");
	}
}

struct options
options_parse(int argc, char **argv)
{
	struct options options = {
		.host_nqn = "nqn.2026-01.invalid.uroce:load",
		.nsid = 1,
		.size = 4096,
		.depth = 128,
		.seed = 1,
		.verifies = true,
	};
	uint16_t port = 4420;
	int letter;

	while ((letter = getopt_long(argc, argv, "d:p:n:s:q:D:h", long_options, NULL)) != -1)
		take_option(&options, &port, letter);
	if (argc - optind != 2)
		refuse("give a workload and the target's address; see --help");
	options.workload = parse_workload(argv[optind]);
	options.target = parse_address(argv[optind + 1], port);
	if (!options.nqn)
		refuse("name the subsystem with --nqn");
	return options;
}
