/* SPDX-License-Identifier: BSD-3-Clause */
#include "rules.h"

#include <inttypes.h>
#include <sys/param.h>

#define MIN_LATENCY_ITERATIONS 5
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static bool
given_above_zero(uint64_t value)
{
	return given(value) && value > 0;
}

static bool
given_above_one(uint64_t value)
{
	return given(value) && value > 1;
}

static void
refuse_flags_of_other_tests(const struct options *options, const struct flag_names *names)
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
		{ !test_pushes_data(test) && given(options->inline_size) && options->inline_size,
		  "-I", "send and write" },
		{ test_pushes_data(test) && given(options->outstanding_reads), "-o",
		  "read and atomic" },
		{ test->verb != VERB_ATOMIC && names->atomic_type, "-A", "atomic" },
		{ !test_pushes_data(test) && given_above_one(options->rx_depth), "-r",
		  "send and write" },
		{ test->verb != VERB_WRITE && test->with_immediate, "--write_with_imm", "write" },
		{ test->is_latency && test->endless, "--run_infinitely", "bandwidth" },
		{ test->is_latency && options->no_peak, "-N", "bandwidth" },
		{ test->is_latency && given_above_one(options->receive_list), "--recv_post_list",
		  "bandwidth" },
		{ !test->is_latency && options->report_cycles, "-C", "latency" },
		{ !test->is_latency && options->report_sorted, "-H", "latency" },
		{ !test->is_latency && options->report_unsorted, "-U", "latency" },
		{ !test->is_latency && given_above_zero(options->latency_gap_us), "--latency_gap",
		  "latency" },
	};

	for (size_t i = 0; i < COUNT_OF(rules); i++)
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
	if (options->events && test->verb == VERB_WRITE && test->is_latency &&
	    !test->with_immediate)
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

static void
refuse_missing_hardware(const struct options *options, const char *link_type)
{
	if (given_above_one(options->ib_port))
		refuse_for_lack("-i (--ib-port) above 1", SECOND_PORT);
	if (given_above_zero(options->pkey_index))
		refuse_for_lack("--pkey_index above 0", "an InfiniBand port's partitions");
	if (given_above_zero(options->vector))
		refuse_for_lack("-X (--vector) above 0", "an adapter's interrupt vectors");
	if (link_type && names_match(link_type, "IB"))
		refuse_for_lack("--force-link=IB", "an InfiniBand port");
	if (link_type && !names_match(link_type, "Ethernet"))
		refuse("--force-link must be Ethernet, not '%.64s'", link_type);
}

static void
refuse_pairs(const struct options *options, const struct flag_names *names)
{
	const struct settings *test = &options->test;
	const struct {
		bool do_clash;
		const char *flags;
	} rules[] = {
		{ test->endless && test->all_sizes, "--run_infinitely and -a" },
		{ test->endless && test->verify && test_is_lossy(test),
		  "--run_infinitely and --verify on UC or UD" },
		{ test->verify && options->payload_path, "--verify and --payload_file_path" },
		{ test->verify && options->skips_greetings, "--verify and --dont_xchg_versions" },
		{ options->mmap_path && options->use_hugepages, "--mmap and --use_hugepages" },
		{ options->pair && names->source, "--pair and --bind_source_ip" },
		{ options->json && names->output, "--json and --output" },
		{ options->json && (options->report_sorted || options->report_unsorted),
		  "--json and -H or -U" },
	};

	for (size_t i = 0; i < COUNT_OF(rules); i++)
		if (rules[i].do_clash)
			refuse("%s do not go together; leave out one", rules[i].flags);
	if (given(options->vector) && !options->events)
		refuse("-X (--vector) is for -e; give that too, or neither");
	if (options->connectionless && (options->server || options->pair || test->reversed ||
					test->verify || !test->multicast || !test->endless))
		refuse("--connectionless is for the server of send_bw -g --run_infinitely");
}

void
rules_enforce(const struct options *options, const struct flag_names *names)
{
	refuse_missing_hardware(options, names->link_type);
	refuse_flags_of_other_tests(options, names);
	refuse_clashes(options);
	refuse_pairs(options, names);
	if (options->test.rdma_cm)
		refuse_what_cm_cannot_connect(options);
}

struct note {
	bool is_idle;
	const char *flag;
	const char *when;
};

static void
say_notes(const struct note *notes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (notes[i].is_idle)
			terminal_say("%s has no effect %s", notes[i].flag, notes[i].when);
}

static void
note_idle_on_path(const struct options *options, const struct flag_names *names)
{
	const struct settings *test = &options->test;
	bool has_path =
		given_above_zero(options->sl) || given(options->hop_limit) || names->flow_labels;
	bool has_two_classes = given(options->tos) && given(options->traffic_class) &&
			       options->tos != options->traffic_class;
	const struct note notes[] = {
		{ has_path && test->rdma_cm && test->transport != TRANSPORT_UD,
		  "-S, -L or --flow_label", "on a path that -R chooses; give -z instead" },
		{ has_two_classes && test->rdma_cm, "--tclass", "beside -R and -T" },
		{ has_two_classes && !test->rdma_cm, "-T", "beside --tclass" },
		{ given(options->retry_count) && test_is_lossy(test), "--retry_count",
		  "on UC and UD" },
	};

	say_notes(notes, COUNT_OF(notes));
}

void
rules_note_idle_flags(const struct options *options, const struct flag_names *names)
{
	const struct settings *test = &options->test;
	bool is_timed = given(test->duration_s) || test->endless;
	bool has_receives = test_takes_receives(test) || test_counts_loss(test);
	bool is_paced =
		names->rate && names->rate_limiter && names_match(names->rate_limiter, "SW");
	const struct note notes[] = {
		{ test->all_sizes && given(test->size), "-s", "with -a" },
		{ is_timed && given(test->iterations), "-n", "with -D or --run_infinitely" },
		{ given(options->margin_s) && (!is_timed || test->endless), "-f",
		  "without -D, or with --run_infinitely" },
		{ !has_receives && given_above_one(options->rx_depth), "-r",
		  "where nothing takes a receive" },
		{ !has_receives && given_above_one(options->receive_list), "--recv_post_list",
		  "where nothing takes a receive" },
		{ is_timed && (options->report_sorted || options->report_unsorted), "-H or -U",
		  "with -D" },
		{ options->warms_up && (test->is_latency || test->verify || has_receives),
		  "--perform_warm_up", "on latency, or where each message is counted" },
		{ options->report_both &&
			  (!test->bidirectional || test->endless ||
			   (is_timed && test_takes_receives(test) && !test_is_lossy(test))),
		  "--report-both", "unless -b adds up the results of the two ends" },
		{ given_above_zero(options->burst_size) && !is_paced, "--burst_size",
		  "without --rate_limit and --rate_limit_type=SW" },
		{ names->rate_limiter && !names->rate, "--rate_limit_type",
		  "without --rate_limit" },
		{ test->is_latency && (names->least_bandwidth || names->least_msg_rate), "-w or -y",
		  "on latency" },
		{ given(options->mmap_offset) && !options->mmap_path, "--mmap-offset",
		  "without --mmap" },
		{ options->out_json_path && !options->out_json, "--out_json_file",
		  "without --out_json" },
	};

	say_notes(notes, COUNT_OF(notes));
	note_idle_on_path(options, names);
}
