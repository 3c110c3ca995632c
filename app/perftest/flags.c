/* SPDX-License-Identifier: BSD-3-Clause */
#include "flags.h"

#include "usage.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uroce/uroce.h>

#define TESTS "write_bw, read_bw, send_bw, atomic_bw, write_lat, read_lat, send_lat or atomic_lat"
#define MAX_QUEUE (1U << 20)
#define YEAR_S (365U * 24 * 3600)

enum flag_kind {
	FLAG_SWITCH,
	FLAG_COUNT,
	FLAG_BYTES,
	FLAG_TEXT,
	FLAG_NAME,
	FLAG_IGNORED,
	FLAG_HELP,
	FLAG_VERSION,
};

struct flag {
	const char *name;
	char letter;
	enum flag_kind kind;
	size_t offset; /* in struct options; of a FLAG_NAME, in struct flag_names */
	uint64_t min;
	uint64_t max;
};

#define FIELD(name) offsetof(struct options, name)
#define NAME(name) offsetof(struct flag_names, name)

static const struct flag flags[] = {
	{ "size", 's', FLAG_BYTES, FIELD(test.size), 1, 1U << 31 },
	{ "all", 'a', FLAG_SWITCH, FIELD(test.all_sizes), 0, 0 },
	{ "iters", 'n', FLAG_COUNT, FIELD(test.iterations), 1, 1000000000000 },
	{ "duration", 'D', FLAG_COUNT, FIELD(test.duration_s), 1, YEAR_S },
	{ "qp", 'q', FLAG_COUNT, FIELD(test.qps), 1, 16384 },
	{ "bidirectional", 'b', FLAG_SWITCH, FIELD(test.bidirectional), 0, 0 },
	{ "connection", 'c', FLAG_NAME, NAME(transport), 0, 0 },
	{ "mcg", 'g', FLAG_SWITCH, FIELD(test.multicast), 0, 0 },
	{ "verify", 0, FLAG_SWITCH, FIELD(test.verify), 0, 0 },
	{ "rdma_cm", 'R', FLAG_SWITCH, FIELD(test.rdma_cm), 0, 0 },
	{ "comm_rdma_cm", 'z', FLAG_SWITCH, FIELD(meets_through_cm), 0, 0 },
	/* As perftest's --help spells it. */
	{ "com_rdma_cm", 0, FLAG_SWITCH, FIELD(meets_through_cm), 0, 0 },
	{ "port", 'p', FLAG_COUNT, FIELD(port), 1, UINT16_MAX },
	{ "ib-dev", 'd', FLAG_TEXT, FIELD(spec), 0, 0 },
	{ "gid-index", 'x', FLAG_COUNT, FIELD(gid_index), 0, UINT8_MAX },
	{ "ipv6", 0, FLAG_SWITCH, FIELD(ipv6), 0, 0 },
	{ "MGID", 'M', FLAG_NAME, NAME(group), 0, 0 },
	{ "use-srq", 0, FLAG_SWITCH, FIELD(use_srq), 0, 0 },
	{ "events", 'e', FLAG_SWITCH, FIELD(events), 0, 0 },
	{ "mtu", 'm', FLAG_BYTES, FIELD(mtu_bytes), 256, 4096 },
	{ "tx-depth", 't', FLAG_COUNT, FIELD(tx_depth), 1, MAX_QUEUE },
	{ "rx-depth", 'r', FLAG_COUNT, FIELD(rx_depth), 1, MAX_QUEUE },
	{ "post_list", 'l', FLAG_COUNT, FIELD(post_list), 1, MAX_QUEUE },
	{ "cq-mod", 'Q', FLAG_COUNT, FIELD(cq_mod), 1, MAX_QUEUE },
	{ "inline_size", 'I', FLAG_BYTES, FIELD(inline_size), 0, 1U << 31 },
	{ "outs", 'o', FLAG_COUNT, FIELD(outstanding_reads), 1, UINT8_MAX },
	{ "atomic_type", 'A', FLAG_NAME, NAME(atomic_type), 0, 0 },
	{ "qp-timeout", 'u', FLAG_COUNT, FIELD(qp_timeout), 0, 31 },
	{ "tos", 'T', FLAG_COUNT, FIELD(tos), 0, UINT8_MAX },
	{ "rate_limit", 0, FLAG_NAME, NAME(rate), 0, 0 },
	{ "rate_units", 0, FLAG_NAME, NAME(rate_units), 0, 0 },
	{ "patience", 0, FLAG_COUNT, FIELD(patience_s), 1, YEAR_S },
	{ "CPU-freq", 'F', FLAG_IGNORED, 0, 0, 0 },
	{ "report_gbits", 0, FLAG_SWITCH, FIELD(report_gbits), 0, 0 },
	{ "pair", 0, FLAG_SWITCH, FIELD(pair), 0, 0 },
	{ "json", 0, FLAG_SWITCH, FIELD(json), 0, 0 },
	{ "counters", 0, FLAG_SWITCH, FIELD(counters), 0, 0 },
	{ "help", 'h', FLAG_HELP, 0, 0, 0 },
	{ "version", 'V', FLAG_VERSION, 0, 0, 0 },
};

#define FLAGS (sizeof(flags) / sizeof(flags[0]))
/* getopt_long() reports flags[i], in its long form, as this plus i. */
#define LONG_FORM 256

static bool
takes_value(const struct flag *flag)
{
	return flag->kind == FLAG_COUNT || flag->kind == FLAG_BYTES || flag->kind == FLAG_TEXT ||
	       flag->kind == FLAG_NAME;
}

static void *
field_of(void *record, const struct flag *flag)
{
	return (char *)record + flag->offset;
}

static int
fold(char letter)
{
	return letter == '-' ? '_' : tolower((unsigned char)letter);
}

static bool
begins_with_name(const char *text, const char *name)
{
	for (; *name; text++, name++)
		if (fold(*text) != fold(*name))
			return false;
	return true;
}

bool
names_match(const char *one, const char *other)
{
	return strlen(one) == strlen(other) && begins_with_name(one, other);
}

static char *
trim(char *word)
{
	size_t length = strlen(word);

	while (length && isspace((unsigned char)word[length - 1]))
		word[--length] = '\0';
	while (isspace((unsigned char)*word))
		word++;
	return word;
}

/* perftest mixes '-' with '_' in its long flags, and nobody remembers where. */
static void
respell_long_flag(char *word)
{
	if (strncmp(word, "--", 2))
		return;
	char *name = word + 2;
	size_t length = strcspn(name, "=");

	for (size_t i = 0; i < FLAGS; i++)
		if (strlen(flags[i].name) == length && begins_with_name(name, flags[i].name))
			memcpy(name, flags[i].name, length);
}

/* Such as "-s (--size)". Valid until the next call. */
static const char *
label_of(const struct flag *flag)
{
	static char label[32];

	if (flag->letter)
		snprintf(label, sizeof(label), "-%c (--%s)", flag->letter, flag->name);
	else
		snprintf(label, sizeof(label), "--%s", flag->name);
	return label;
}

static int
parse_count(const char *text, uint64_t *value)
{
	if (!*text || text[strspn(text, "0123456789")])
		return -EINVAL;
	errno = 0;
	*value = strtoull(text, NULL, 10);
	return -errno;
}

static uint64_t
parse_number(const struct flag *flag, const char *text)
{
	bool is_size = flag->kind == FLAG_BYTES;
	uint64_t value = 0;
	int error = is_size ? uroce_parse_size(text, &value) : parse_count(text, &value);

	if (error == -EINVAL)
		refuse("%s takes %s, not '%.64s'", label_of(flag),
		       is_size ? "a size such as 4096, 4k or 4KiB"
			       : "a whole number in plain digits",
		       text);
	if (error || value < flag->min || value > flag->max)
		refuse("%s must be from %" PRIu64 " to %" PRIu64 ", not %.64s", label_of(flag),
		       flag->min, flag->max, text);
	return value;
}

static const struct flag *
find_flag(int code)
{
	if (code >= LONG_FORM)
		return &flags[code - LONG_FORM];
	for (size_t i = 0; code && i < FLAGS; i++)
		if (flags[i].letter == code)
			return &flags[i];
	return NULL;
}

/* Explains what getopt_long() has stumbled over. */
static _Noreturn void
refuse_flag(const char *word)
{
	const struct flag *flag = find_flag(optopt);

	if (flag)
		refuse("%s %s", label_of(flag),
		       takes_value(flag) ? "needs a value" : "takes no value");
	if (optopt)
		refuse("there is no flag -%c; --help lists the flags", optopt);
	refuse("there is no flag %.64s; --help lists the flags", word);
}

static void
describe_flags(char *letters, struct option *long_forms)
{
	for (size_t i = 0; i < FLAGS; i++) {
		long_forms[i] = (struct option){
			.name = flags[i].name,
			.has_arg = takes_value(&flags[i]) ? required_argument : no_argument,
			.val = LONG_FORM + (int)i,
		};
		if (!flags[i].letter)
			continue;
		*letters++ = flags[i].letter;
		if (takes_value(&flags[i]))
			*letters++ = ':';
	}
}

static void
parse_test(const char *word, struct settings *test)
{
	const char *name = begins_with_name(word, "ib_") ? word + strlen("ib_") : word;

	for (int i = 0; i < 2 * VERB_COUNT; i++) {
		test->verb = i / 2;
		test->is_latency = i % 2;
		if (names_match(name, test_name(test)))
			return;
	}
	refuse("there is no test '%.64s'; choose " TESTS, word);
}

/* IPv6 addresses are often written [2001:db8::1]. */
static const char *
strip_brackets(char *word)
{
	size_t length = strlen(word);

	if (length < 3 || word[0] != '[' || word[length - 1] != ']')
		return word;
	word[length - 1] = '\0';
	return word + 1;
}

static void
parse_operands(int count, char **words, struct options *options)
{
	if (count == 0)
		refuse("name a test: " TESTS "; --help has examples");
	parse_test(words[0], &options->test);
	if (count > 2)
		refuse("'%.64s' and '%.64s' cannot both be the server; quote a value that has a space",
		       words[1], words[2]);
	if (count == 2 && !*words[1])
		refuse("the server's name is empty; give its address, or nothing to be the server");
	if (count == 2)
		options->server = strip_brackets(words[1]);
}

struct flag_names
flags_parse(int argc, char **argv, struct options *options)
{
	char letters[2 * FLAGS + 1] = "";
	struct option long_forms[FLAGS + 1] = { 0 };
	struct flag_names names = { 0 };
	int code;

	for (int i = 1; i < argc; i++) {
		argv[i] = trim(argv[i]);
		respell_long_flag(argv[i]);
	}
	for (size_t i = 0; i < FLAGS; i++)
		if (flags[i].kind == FLAG_COUNT || flags[i].kind == FLAG_BYTES)
			*(uint64_t *)field_of(options, &flags[i]) = NOT_GIVEN;

	describe_flags(letters, long_forms);
	opterr = 0;
	while ((code = getopt_long(argc, argv, letters, long_forms, NULL)) != -1) {
		const struct flag *flag = find_flag(code);

		if (!flag)
			refuse_flag(argv[optind - 1]);
		switch (flag->kind) {
		case FLAG_SWITCH:
			*(bool *)field_of(options, flag) = true;
			break;
		case FLAG_COUNT:
		case FLAG_BYTES:
			*(uint64_t *)field_of(options, flag) = parse_number(flag, trim(optarg));
			break;
		case FLAG_TEXT:
			*(const char **)field_of(options, flag) = optarg;
			break;
		case FLAG_NAME:
			*(const char **)field_of(&names, flag) = trim(optarg);
			break;
		case FLAG_IGNORED:
			break;
		case FLAG_HELP:
			usage_print();
			exit(EXIT_SUCCESS);
		case FLAG_VERSION:
			printf("uroce-perftest %s\n", uroce_version());
			exit(EXIT_SUCCESS);
		}
	}
	parse_operands(argc - optind, argv + optind, options);
	return names;
}
