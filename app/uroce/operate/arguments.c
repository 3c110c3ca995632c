/* SPDX-License-Identifier: BSD-3-Clause */
#include "arguments.h"

#include "../command.h"

#include <err.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	LEAST_INTERVAL_MS = 10,
	/* A pipeline stops timing its rounds soon after that. */
	MOST_INTERVAL_MS = 60000,
};

int
next_option(int argc, char **argv, const char *letters, const struct option *known,
	    const char *usage)
{
	const int letter = getopt_long(argc, argv, letters, known, NULL);
	const char *word = argv[optind - 1];

	if (letter == 'h') {
		fputs(usage, stdout);
		exit(0);
	}
	if (letter == ':')
		errx(STATUS_OUR_FAILURE, "%s needs a value; see `uroce %s --help`", word, *argv);
	if (letter == '?')
		errx(STATUS_OUR_FAILURE, "'%s' is not an option; see `uroce %s --help`",
		     optopt && strncmp(word, "--", 2) ? (char[]){ '-', (char)optopt, 0 } : word,
		     *argv);
	return letter;
}

/* Whether the text is that word, but for letter case and the spaces around it. */
static bool
is_word(const char *text, const char *word)
{
	const char *const spaces = " \t\r\n";

	text += strspn(text, spaces);
	if (strncasecmp(text, word, strlen(word)) != 0)
		return false;
	text += strlen(word);
	return !text[strspn(text, spaces)];
}

uint64_t
parse_count(const char *text, const char *what, uint64_t least, uint64_t most)
{
	char *unit;
	const uint64_t digits = strtoull(text, &unit, strcasestr(text, "0x") ? 16 : 10);
	const unsigned int shift = is_word(unit, "k") ? 10 : is_word(unit, "m") ? 20 : 0;

	if (unit == text || strchr(text, '-') || (!shift && !is_word(unit, "")) ||
	    digits > most >> shift || digits << shift < least)
		errx(STATUS_OUR_FAILURE, "'%.64s' is no %s; give a number from %ju to %ju", text,
		     what, (uintmax_t)least, (uintmax_t)most);
	return digits << shift;
}

int
parse_interval_ms(const char *text)
{
	char *unit;
	const double number = strtod(text, &unit);
	const double time_ms = is_word(unit, "ms")			 ? number
			       : is_word(unit, "s") || is_word(unit, "") ? number * 1000
									 : 0;

	if (!(time_ms >= LEAST_INTERVAL_MS && time_ms <= MOST_INTERVAL_MS))
		errx(STATUS_OUR_FAILURE,
		     "'%.64s' is no interval; give seconds from 0.01 to 60, such as 0.5 or 500ms",
		     text);
	return (int)time_ms;
}

size_t
parse_qp_limit(const char *text)
{
	return is_word(text, "all") ? SIZE_MAX
				    : parse_count(text, "number of QPs, nor 'all'", 0, INT_MAX);
}

pid_t *
parse_pids(char **words)
{
	size_t count = 0;

	while (words[count])
		count++;

	pid_t *pids = calloc(count + 1, sizeof(*pids));

	if (!pids)
		err(EXIT_FAILURE, "no memory");
	for (size_t i = 0; i < count; i++)
		pids[i] = (pid_t)parse_count(words[i], "process id, such as pidof prints", 1,
					     INT_MAX);
	return pids;
}
