/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line. */
#ifndef PERFTEST_OPTIONS_H
#define PERFTEST_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#define EXIT_USAGE 2

/* The numbers travel in the settings record. */
enum verb {
	VERB_SEND,
	VERB_WRITE,
	VERB_READ,
	VERB_ATOMIC,
	VERB_COUNT,
};

/* What decides the course of a test, so that the two ends have to agree on it. */
struct settings {
	enum verb verb;
	bool is_latency;
	bool all_sizes;
	bool bidirectional;
	bool verify;
	uint64_t size;	     /* with all_sizes, the last */
	uint64_t qps;	     /* each carries `iterations` messages */
	uint64_t iterations; /* 0 if timed */
	uint64_t duration_s; /* 0 unless timed */
};

struct options {
	struct settings test;
	const char *spec;   /* NULL: UROCE_DEVICE */
	const char *server; /* NULL: be the server */
	uint64_t port;
	uint64_t patience_s;
	uint64_t mtu_bytes; /* 0: the link's largest */
	uint64_t gid_index;
	uint64_t qp_timeout;
	uint64_t tx_depth;
	uint64_t rx_depth;
	uint64_t post_list;
	uint64_t cq_mod;
	uint64_t inline_size;
	uint64_t outstanding_reads; /* 0: chosen once the peer is known */
	bool compare_and_swap;
	bool report_gbits;
	bool pair;
	bool json;
	bool counters;
};

/* Checks the flags and fills in the defaults. Exits after --help, --version or a mistake. */
void options_parse(int argc, char **argv, struct options *options);

const char *test_name(const struct settings *test);

/* Whether requests carry the data, as opposed to fetching it. */
static inline bool
test_pushes_data(const struct settings *test)
{
	return test->verb == VERB_SEND || test->verb == VERB_WRITE;
}

/* Whether the ends take turns. */
static inline bool
test_is_ping_pong(const struct settings *test)
{
	return test->is_latency && test_pushes_data(test);
}

/* Whether the end that a message goes to looks out for it. */
static inline bool
test_awaits_messages(const struct settings *test)
{
	return test->verb == VERB_SEND ||
	       (test->verb == VERB_WRITE && (test->is_latency || test->verify));
}

#endif
