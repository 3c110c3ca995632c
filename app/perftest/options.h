/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line. */
#ifndef PERFTEST_OPTIONS_H
#define PERFTEST_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <uroce/uroce.h>

#define EXIT_USAGE 2
#define FIRST_IPV6_GID UINT64_MAX

/* The numbers of both travel in the settings record. */
enum verb {
	VERB_SEND,
	VERB_WRITE,
	VERB_READ,
	VERB_ATOMIC,
	VERB_COUNT,
};

enum transport {
	TRANSPORT_RC,
	TRANSPORT_UC,
	TRANSPORT_UD,
	TRANSPORT_XRC,
	TRANSPORT_COUNT,
};

/* What decides the course of a test, so that the two ends have to agree on it. */
struct settings {
	enum verb verb;
	enum transport transport;
	bool multicast;
	bool is_latency;
	bool all_sizes;
	bool bidirectional;
	bool verify;
	bool rdma_cm;	     /* the connection manager connects the test's QPs */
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
	uint64_t mtu_bytes;	/* 0: the link's largest */
	uint64_t gid_index;	/* or FIRST_IPV6_GID */
	const char *group_name; /* NULL: the default for the GID's family */
	struct uroce_gid group;
	uint64_t qp_timeout;
	uint64_t tos;
	uint64_t tx_depth;
	uint64_t rx_depth;
	uint64_t post_list;
	uint64_t cq_mod;
	uint64_t inline_size;
	uint64_t outstanding_reads; /* 0: chosen once the peer is known */
	uint32_t rate_limit_kbit;   /* per second and QP; 0: none */
	bool compare_and_swap;
	bool size_follows_mtu; /* test.size is only the most that UD may come to */
	bool has_chosen_gid;   /* with -x or --ipv6 */
	bool meets_through_cm; /* instead of TCP */
	bool use_srq;
	bool events;
	bool ipv6;
	bool report_gbits;
	bool pair;
	bool json;
	bool counters;
};

/* Checks the flags and fills in the defaults. Exits after --help, --version or a mistake. */
void options_parse(int argc, char **argv, struct options *options);

const char *test_name(const struct settings *test);
const char *transport_name(enum transport transport);

static inline bool
test_is_lossy(const struct settings *test)
{
	return test->transport == TRANSPORT_UC || test->transport == TRANSPORT_UD;
}

/* Whether two uroce ends go by what arrives, rather than by what was sent. */
static inline bool
test_counts_loss(const struct settings *test)
{
	return test_is_lossy(test) && !test->is_latency;
}

/*
 * An XRC QP only sends or only receives, so a lane needs two for traffic both ways. perftest has
 * two in every latency test, and --verify returns credit.
 */
static inline bool
test_has_twins(const struct settings *test)
{
	return test->transport == TRANSPORT_XRC &&
	       (test->bidirectional || test->is_latency || test->verify);
}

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
