/* SPDX-License-Identifier: BSD-3-Clause */
/* The syntax of the command line: from words to the values that were given. */
#ifndef PERFTEST_FLAGS_H
#define PERFTEST_FLAGS_H

#include "options.h"
#include "terminal.h"

/* In a number whose flag was not given. */
#define NOT_GIVEN UINT64_MAX

#define refuse(...) terminal_exit(EXIT_USAGE, __VA_ARGS__)

/* Values that only mean something beside other flags. NULL if not given. */
struct flag_names {
	const char *atomic_type;
	const char *transport;
	const char *group;
	const char *rate;
	const char *rate_units;
};

/* Checks each flag by itself. */
struct flag_names flags_parse(int argc, char **argv, struct options *options);

/* Whether two names differ at most in letter case, and in '-' for '_'. */
bool names_match(const char *one, const char *other);

#endif
