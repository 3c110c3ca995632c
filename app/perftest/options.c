/* SPDX-License-Identifier: BSD-3-Clause */
/* What the flags mean together: which of them clash, and the defaults that follow from the rest. */
#include "options.h"

#include "flags.h"
#include "gid.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define LAST_OF_ALL_SIZES (8U << 20)
#define ATOMIC_SIZE 8
#define LARGEST_DATAGRAM 4096
#define MIN_LATENCY_ITERATIONS 5
/* Above this a completion costs nothing beside its message. */
#define LARGEST_MODERATED_SIZE 8192

const char *
test_name(const struct settings *test)
{
	static const char *const names[VERB_COUNT][2] = {
		[VERB_SEND] = { "send_bw", "send_lat" },
		[VERB_WRITE] = { "write_bw", "write_lat" },
		[VERB_READ] = { "read_bw", "read_lat" },
		[VERB_ATOMIC] = { "atomic_bw", "atomic_lat" },
	};

	return names[test->verb][test->is_latency];
}

const char *
transport_name(enum transport transport)
{
	static const char *const names[TRANSPORT_COUNT] = {
		[TRANSPORT_RC] = "RC",
		[TRANSPORT_UC] = "UC",
		[TRANSPORT_UD] = "UD",
		[TRANSPORT_XRC] = "XRC",
	};

	return names[transport];
}

static bool
given(uint64_t value)
{
	return value != NOT_GIVEN;
}

static bool
given_above_one(uint64_t value)
{
	return given(value) && value > 1;
}

static void
set_default(uint64_t *value, uint64_t fallback)
{
	if (!given(*value))
		*value = fallback;
}

static enum transport
parse_transport(const char *name)
{
	for (enum transport transport = 0; transport < TRANSPORT_COUNT; transport++)
		if (names_match(name, transport_name(transport)))
			return transport;
	refuse("-c (--connection) must be RC, UC, UD or XRC, not '%.64s'", name);
}

static void
parse_group(struct options *options, const char *name)
{
	if (!gid_parse(name, &options->group) || !gid_is_multicast(&options->group))
		refuse("-M (--MGID) takes a multicast group such as 239.1.2.3, ff15::1 or "
		       "255:21:0:0:0:0:0:0:0:0:0:0:0:0:0:1, not '%.96s'",
		       name);
	if (options->ipv6 && gid_is_ipv4(&options->group))
		refuse("-M names an IPv4 group; leave out --ipv6, or name an IPv6 group");
	options->group_name = name;
	options->ipv6 = !gid_is_ipv4(&options->group);
	options->test.multicast = true;
}

static void
choose_transport(struct options *options, const struct flag_names *names)
{
	struct settings *test = &options->test;

	if (names->group)
		parse_group(options, names->group);
	test->transport = test->multicast ? TRANSPORT_UD : TRANSPORT_RC;
	if (names->transport)
		test->transport = parse_transport(names->transport);
	if (test->multicast && test->transport != TRANSPORT_UD)
		refuse("multicast (-g, -M) is UD; leave out -c %s",
		       transport_name(test->transport));
}

static void
refuse_flags_of_other_tests(const struct options *options, const char *atomic_type)
{
	const struct settings *test = &options->test;
	const struct {
		bool is_misplaced;
		const char *flag;
		const char *tests;
	} rules[] = {
		{ test->is_latency && test->bidirectional, "-b", "bandwidth" },
		{ test->is_latency && given_above_one(test->qps), "-q", "bandwidth" },
		{ test->is_latency && given_above_one(options->post_list), "-l", "bandwidth" },
		{ test->verb != VERB_SEND && test->multicast, "multicast (-g, -M)", "send" },
		{ test->verb != VERB_SEND && test->transport == TRANSPORT_UD, "-c UD", "send" },
		{ !test_pushes_data(test) && test->transport == TRANSPORT_UC, "-c UC",
		  "send and write" },
		{ test->verb != VERB_SEND && options->use_srq, "--use-srq", "send" },
		{ test->verb != VERB_SEND && !test_counts_loss(test) &&
			  given_above_one(options->rx_depth),
		  "-r", "send" },
		{ !test_pushes_data(test) && given(options->inline_size) && options->inline_size,
		  "-I", "send and write" },
		{ test_pushes_data(test) && given(options->outstanding_reads), "-o",
		  "read and atomic" },
		{ test->verb != VERB_ATOMIC && atomic_type, "-A", "atomic" },
	};

	for (size_t i = 0; i < sizeof(rules) / sizeof(rules[0]); i++)
		if (rules[i].is_misplaced)
			refuse("%s is for %s tests; leave it out of %s", rules[i].flag,
			       rules[i].tests, test_name(test));
}

static void
refuse_clashes(const struct options *options)
{
	const struct settings *test = &options->test;

	if (options->pair && options->server)
		refuse("--pair runs both ends; leave out either it or the server '%.64s'",
		       options->server);
	if (options->pair && options->spec)
		refuse("--pair makes its own link; leave out either it or -d");
	if (test->all_sizes && given(test->size))
		refuse("-a and -s both choose the size; leave out one");
	if (given(test->iterations) && given(test->duration_s))
		refuse("-n and -D both say how long to run; leave out one");
	if (test->all_sizes && given(test->duration_s))
		refuse("-D times one size; give -s instead of -a, or -n instead of -D");
	if (test->verb == VERB_ATOMIC &&
	    (test->all_sizes || (given(test->size) && test->size != ATOMIC_SIZE)))
		refuse("an atomic is always 8 bytes; leave out %s", test->all_sizes ? "-a" : "-s");
	if (test->is_latency && test->iterations < MIN_LATENCY_ITERATIONS)
		refuse("a latency test needs -n %d or more", MIN_LATENCY_ITERATIONS);
	if (test->multicast && (test->bidirectional || given_above_one(test->qps)))
		refuse("multicast (-g, -M) runs one way on one QP; leave out %s",
		       test->bidirectional ? "-b" : "-q");
	if (test->transport == TRANSPORT_UD && given(test->size) && test->size > LARGEST_DATAGRAM)
		refuse("a UD message is one packet, of at most the MTU; give -s %d or less",
		       LARGEST_DATAGRAM);
	if (options->events && test->verb == VERB_WRITE && test->is_latency)
		refuse("-e waits for completions, and a WRITE gives its target none; "
		       "leave it out of write_lat");
	if (given(options->mtu_bytes) && !powerof2(options->mtu_bytes))
		refuse("-m (--mtu) must be 256, 512, 1024, 2048 or 4096, not %" PRIu64,
		       options->mtu_bytes);
}

static void
refuse_what_cm_cannot_connect(const struct options *options)
{
	const struct settings *test = &options->test;

	if (test->transport == TRANSPORT_XRC || test->multicast)
		refuse("-R does not connect %s; give -z instead, which needs no TCP either",
		       test->multicast ? "multicast (-g, -M)" : "-c XRC");
	if (options->qp_timeout == 0)
		refuse("-R connects QPs that resend; give -u 1 or more, or -z instead of -R");
}

static bool
is_compare_and_swap(const char *atomic_type)
{
	if (!atomic_type || names_match(atomic_type, "FETCH_AND_ADD"))
		return false;
	if (!names_match(atomic_type, "CMP_AND_SWAP"))
		refuse("-A (--atomic_type) must be FETCH_AND_ADD or CMP_AND_SWAP, not '%.64s'",
		       atomic_type);
	return true;
}

static double
kbit_per_unit(const char *units)
{
	if (!units || names_match(units, "g"))
		return 1e6;
	if (names_match(units, "p"))
		refuse("a QP limits bytes and not packets; give --rate_units g (Gbit/s) or M (MiB/s)");
	if (!names_match(units, "M"))
		refuse("--rate_units must be g (Gbit/s) or M (MiB/s), not '%.64s'", units);
	return 8 * 1024 * 1024 / 1e3;
}

static uint32_t
parse_rate_limit(const char *rate, const char *units)
{
	char *end;

	if (!rate && units)
		refuse("--rate_units is for --rate_limit; give that too, or neither");
	if (!rate)
		return 0;

	const double kbit = strtod(rate, &end) * kbit_per_unit(units);

	if (end == rate || *end || rate[strspn(rate, "0123456789.")])
		refuse("--rate_limit takes a number such as 2.5, and --rate_units its unit; not '%.64s'",
		       rate);
	if (kbit < 1 || kbit > UINT32_MAX)
		refuse("--rate_limit must come to between 1 kbit/s and 4294 Gbit/s, not %.64s",
		       rate);
	return (uint32_t)kbit;
}

/* These are perftest's, since a stock peer assumes the same. */
static void
set_test_defaults(struct settings *test)
{
	if (test->all_sizes)
		test->size = LAST_OF_ALL_SIZES;
	if (test->verb == VERB_ATOMIC)
		test->size = ATOMIC_SIZE;
	set_default(&test->size, test->is_latency ? 2 : 65536);
	if (test->transport == TRANSPORT_UD)
		test->size = MIN(test->size, LARGEST_DATAGRAM);
	set_default(&test->qps, 1);
	set_default(&test->duration_s, 0);
	if (test->duration_s)
		test->iterations = 0;
	set_default(&test->iterations, test->verb == VERB_WRITE && !test->is_latency ? 5000 : 1000);
}

static uint64_t
default_cq_mod(const struct options *options)
{
	if (options->post_list > 1)
		return options->post_list;
	if (options->test.size > LARGEST_MODERATED_SIZE && !options->test.all_sizes)
		return 1;
	/* Room comes back in quarters, so the queue never runs dry. */
	return MAX(options->tx_depth / 4, 1);
}

static void
set_queue_defaults(struct options *options)
{
	const struct settings *test = &options->test;

	set_default(&options->post_list, 1);
	set_default(&options->tx_depth, MAX(128, options->post_list));
	if (options->post_list > options->tx_depth)
		refuse("a list of %" PRIu64 " (-l) does not fit a queue of %" PRIu64
		       " (-t); raise -t or lower -l",
		       options->post_list, options->tx_depth);
	set_default(&options->cq_mod, default_cq_mod(options));
	options->cq_mod = MIN(options->cq_mod, options->tx_depth);
	set_default(&options->rx_depth, options->use_srq ? MAX(512, test->qps) : 512);
	if (options->use_srq && options->rx_depth < test->qps)
		refuse("%" PRIu64 " QPs (-q) cannot share %" PRIu64
		       " receives (-r); raise -r or lower -q",
		       test->qps, options->rx_depth);
	set_default(&options->inline_size, test_pushes_data(test) ? 128 : 0);
	set_default(&options->outstanding_reads, 0);
}

void
options_parse(int argc, char **argv, struct options *options)
{
	*options = (struct options){ 0 };
	struct flag_names names = flags_parse(argc, argv, options);
	const struct settings *test = &options->test;

	choose_transport(options, &names);
	refuse_flags_of_other_tests(options, names.atomic_type);
	refuse_clashes(options);
	if (test->rdma_cm)
		refuse_what_cm_cannot_connect(options);
	options->meets_through_cm |= test->rdma_cm;
	options->has_chosen_gid = given(options->gid_index) || options->ipv6;
	options->compare_and_swap = is_compare_and_swap(names.atomic_type);
	options->rate_limit_kbit = parse_rate_limit(names.rate, names.rate_units);
	options->size_follows_mtu = test->transport == TRANSPORT_UD && !given(test->size);
	options->use_srq |= test->transport == TRANSPORT_XRC && test->verb == VERB_SEND;
	set_test_defaults(&options->test);
	set_queue_defaults(options);
	set_default(&options->port, 18515);
	set_default(&options->patience_s, 20);
	set_default(&options->mtu_bytes, 0);
	set_default(&options->gid_index, options->ipv6 ? FIRST_IPV6_GID : 0);
	set_default(&options->qp_timeout, 14);
	set_default(&options->tos, 0);
}
