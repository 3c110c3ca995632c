/* SPDX-License-Identifier: BSD-3-Clause */
/* The subcommands. Each gets its own name as argv[0], and returns the exit status. */
#ifndef UROCE_APP_COMMAND_H
#define UROCE_APP_COMMAND_H

/* As with env(1) and the shells, so that they stand out from a program's own. */
enum {
	STATUS_OUR_FAILURE = 125,
	STATUS_CANNOT_EXECUTE = 126,
	STATUS_NOT_FOUND = 127,
};

int run_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int stat_main(int argc, char **argv);
int top_main(int argc, char **argv);
int capture_main(int argc, char **argv);

#endif
