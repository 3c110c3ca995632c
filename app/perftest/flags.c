/* SPDX-License-Identifier: BSD-3-Clause */
#include "flags.h"

#include "flag_table.h"
#include "usage.h"
#include "values.h"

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

	for (size_t i = 0; i < flag_count; i++)
		if (flags[i].name && strlen(flags[i].name) == length &&
		    begins_with_name(name, flags[i].name))
			memcpy(name, flags[i].name, length);
}

/* Such as "-s (--size)". Valid until the next call. */
static const char *
label_of(const struct flag *flag)
{
	static char label[48];

	if (!flag->name)
		snprintf(label, sizeof(label), "-%c", flag->letter);
	else if (flag->letter)
		snprintf(label, sizeof(label), "-%c (--%s)", flag->letter, flag->name);
	else
		snprintf(label, sizeof(label), "--%s", flag->name);
	return label;
}

static uint64_t
parse_number(const struct flag *flag, const char *text)
{
	bool is_size = flag->kind == FLAG_BYTES;
	uint64_t value = 0;
	int error = values_parse_count(text, &value);

	if (is_size && error == -EINVAL)
		error = uroce_parse_size(text, &value);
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
	for (size_t i = 0; code && i < flag_count; i++)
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
	for (size_t i = 0; i < flag_count; i++) {
		int has_arg = takes_value(&flags[i]) ? required_argument : no_argument;

		if (flags[i].name)
			*long_forms++ = (struct option){
				.name = flags[i].name,
				.has_arg =
					flags[i].kind == FLAG_REFUSED ? optional_argument : has_arg,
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

void
refuse_for_lack(const char *what, const char *hardware)
{
	refuse("%s needs %s, which uroce does not have; leave it out", what, hardware);
}

struct flag_names
flags_parse(int argc, char **argv, struct options *options)
{
	char letters[2 * MAX_FLAGS + 1] = "";
	struct option long_forms[MAX_FLAGS + 1] = { 0 };
	struct flag_names names = { 0 };
	int code;

	for (int i = 1; i < argc; i++) {
		argv[i] = trim(argv[i]);
		respell_long_flag(argv[i]);
	}
	for (size_t i = 0; i < flag_count; i++)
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
			*(char **)field_of(&names, flag) = trim(optarg);
			break;
		case FLAG_ALWAYS_SO:
			break;
		case FLAG_REFUSED:
			refuse_for_lack(label_of(flag), flag->lack);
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
