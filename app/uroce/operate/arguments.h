/* SPDX-License-Identifier: BSD-3-Clause */
/* What the command lines of stat, top and capture share. A mistake ends the program. */
#ifndef UROCE_APP_OPERATE_ARGUMENTS_H
#define UROCE_APP_OPERATE_ARGUMENTS_H

#include <getopt.h>
#include <stdint.h>
#include <sys/types.h>

/* getopt_long(), which also deals with --help and with what is no option. */
int next_option(int argc, char **argv, const char *letters, const struct option *known,
		const char *usage);

/* Takes `0x1f` and `64k`, too. `what` names it in the complaint. */
uint64_t parse_count(const char *text, const char *what, uint64_t least, uint64_t most);
/* Seconds, or milliseconds with `ms`. */
int parse_interval_ms(const char *text);
/* A count, or `all` for SIZE_MAX. */
size_t parse_qp_limit(const char *text);
/* Returns a list that ends with 0, for the caller to free. */
pid_t *parse_pids(char **words);

#endif
