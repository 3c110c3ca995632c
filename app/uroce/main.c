/* SPDX-License-Identifier: BSD-3-Clause */
/* uroce: finds the subcommand. */
#include "command.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

static const struct command {
	const char *name;
	int (*main)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "run", run_main, "run an unmodified libibverbs or librdmacm program on uroce" },
	{ "doctor", doctor_main, "check this machine and the way to a peer, and say what to mend" },
	{ "stat", stat_main, "say what running programs are doing, and what holds them up" },
	{ "top", top_main, "the same, kept up to date on the screen" },
	{ "capture", capture_main, "record a running program's packets for Wireshark" },
	{ 0 },
};

static void
print_usage(FILE *to)
{
	fputs("usage: uroce COMMAND [ARGUMENT...]\n"
	      "       uroce --help | --version\n\n"
	      "RDMA over Converged Ethernet, in user space.\n\n"
	      "Commands, each with a --help of its own:\n",
	      to);
	for (const struct command *command = commands; command->name; command++)
		fprintf(to, "  %-8s %s\n", command->name, command->summary);
	fputs("\nExamples:\n"
	      "  uroce run -- ibv_devinfo\n"
	      "  uroce run -- ib_write_bw &\n"
	      "  uroce run -- ib_write_bw 127.0.0.1\n"
	      "  uroce stat\n",
	      to);
}

int
main(int argc, char **argv)
{
	if (argc < 2) {
		print_usage(stderr);
		return STATUS_OUR_FAILURE;
	}

	const char *word = argv[1];

	if (!strcmp(word, "-h") || !strcasecmp(word, "--help") || !strcasecmp(word, "help")) {
		print_usage(stdout);
		return 0;
	}
	if (!strcmp(word, "-V") || !strcasecmp(word, "--version")) {
		puts("uroce " UROCE_VERSION);
		return 0;
	}
	for (const struct command *command = commands; command->name; command++)
		if (!strcasecmp(word, command->name))
			return command->main(argc - 1, argv + 1);
	warnx("'%s' is not a command; see `uroce --help`, or use `uroce run -- PROGRAM`", word);
	return STATUS_OUR_FAILURE;
}
