/* SPDX-License-Identifier: BSD-3-Clause */
/* uroce-nvmf-load: an NVMe over Fabrics host that loads a target, and checks what it reads. */
#include "../tool.h"
#include "load.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Checks the size and the span against the target, and cuts the span to whole commands. */
static void
fit_to_target(struct options *options, const struct controller *controller)
{
	const uint32_t block_size = 1U << controller->block_shift;

	if (options->size % block_size)
		fail("--size must be a multiple of the namespace's %u-byte blocks", block_size);
	if (options->size > controller->largest_transfer)
		fail("the target allows a --size of at most %" PRIu64,
		     controller->largest_transfer);
	if (options->span > controller->namespace_bytes)
		fail("--span is more than the namespace's %" PRIu64 " bytes",
		     controller->namespace_bytes);
	if (!options->span)
		options->span = controller->namespace_bytes;
	if (options->size > options->span)
		fail("--size is more than the span of %" PRIu64 " bytes", options->span);
	options->span -= options->span % options->size;
}

static void
fill(struct controller *controller, struct options options)
{
	options.workload = (struct workload){ .writes = true };
	options.duration_ns = 0;
	load_run(controller, &options);
}

static uint64_t
count_retransmits(struct controller *controller)
{
	uint64_t count;

	check(uroce_read_counter(controller->fabric.device, "retransmits", &count),
	      "read a counter");
	return count;
}

static void
report(const struct options *options, struct tally tally, uint64_t retransmits)
{
	const double seconds = (double)tally.elapsed_ns / NS_PER_S;
	const double iops = (double)tally.commands / seconds;
	const double gbit_per_s = iops * options->size * 8 / 1e9;
	const bool verified = options->verifies && !options->workload.writes;

	if (options->prints_json)
		printf("{\"test\": \"%s\", \"size\": %u, \"depth\": %u, \"span\": %" PRIu64
		       ", \"commands\": %" PRIu64 ", \"seconds\": %.6f, \"iops\": %.1f, "
		       "\"gbit_per_s\": %.4f, \"retransmits\": %" PRIu64 ", \"verified\": %s}\n",
		       options->workload.name, options->size, options->depth, options->span,
		       tally.commands, seconds, iops, gbit_per_s, retransmits,
		       verified ? "true" : "false");
	else
		printf("%s of %u bytes at depth %u: %" PRIu64 " commands in %.2f s, %.0f IOPS, "
		       "%.2f Gbit/s, %" PRIu64 " retransmissions%s\n",
		       options->workload.name, options->size, options->depth, tally.commands,
		       seconds, iops, gbit_per_s, retransmits, verified ? ", verified" : "");
}

int
main(int argc, char **argv)
{
	struct options options = options_parse(argc, argv);
	struct controller controller;

	controller_open(&controller, &options);
	fit_to_target(&options, &controller);
	if (options.fills)
		fill(&controller, options);

	const uint64_t resent_before = count_retransmits(&controller);
	const struct tally tally = load_run(&controller, &options);
	const uint64_t resent = count_retransmits(&controller) - resent_before;

	controller_close(&controller);
	report(&options, tally, resent);
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
