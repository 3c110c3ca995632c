/* SPDX-License-Identifier: BSD-3-Clause */
/* The syntax of the command line: from words to the values that were given. */
#ifndef PERFTEST_FLAGS_H
#define PERFTEST_FLAGS_H

#include "options.h"
#include "terminal.h"

/* In a number whose flag was not given. */
#define NOT_GIVEN UINT64_MAX

#define refuse(...) terminal_exit(EXIT_USAGE, __VA_ARGS__)

#define SECOND_PORT "a second port"
#define RAW_ETHERNET "an adapter's raw Ethernet QPs"
#define DC_TRANSPORT "an NVIDIA adapter's DC transport"
#define SRD_TRANSPORT "an EFA adapter's SRD transport"

static inline bool
given(uint64_t value)
{
	return value != NOT_GIVEN;
}

_Noreturn void refuse_for_lack(const char *what, const char *hardware);

/* Values that have a syntax of their own, or only mean something beside other flags. NULL if not
 * given. */
struct flag_names {
	char *atomic_type;
	char *transport;
	char *group;
	char *rate;
	char *rate_units;
	char *rate_limiter;
	char *link_type;
	char *flow_labels;
	char *source;
	char *counters;
	char *output;
	char *least_bandwidth;
	char *least_msg_rate;
};

/* Checks each flag by itself. */
struct flag_names flags_parse(int argc, char **argv, struct options *options);

/* Whether two names differ at most in letter case, and in '-' for '_'. */
bool names_match(const char *one, const char *other);

#endif
