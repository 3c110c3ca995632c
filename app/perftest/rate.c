/* SPDX-License-Identifier: BSD-3-Clause */
#include "rate.h"

#include "values.h"

#define MAX_RATE 1e12

static bool
is_in_software(const char *limiter)
{
	if (!limiter || names_match(limiter, "HW"))
		return false;
	if (names_match(limiter, "PP"))
		refuse_for_lack("--rate_limit_type=PP", RAW_ETHERNET);
	if (!names_match(limiter, "SW"))
		refuse("--rate_limit_type must be HW or SW, not '%.64s'", limiter);
	return true;
}

static double
kbit_per_unit(const char *units)
{
	if (!units || names_match(units, "g"))
		return 1e6;
	if (names_match(units, "p"))
		refuse("a QP limits bytes and not packets; give --rate_units g (Gbit/s) or M (MiB/s), "
		       "or --rate_limit_type=SW");
	if (!names_match(units, "M"))
		refuse("--rate_units must be g (Gbit/s) or M (MiB/s), or p (messages/s), not '%.64s'",
		       units);
	return 8 * 1024 * 1024 / 1e3;
}

void
rate_parse(struct options *options, const struct flag_names *names)
{
	bool is_paced = is_in_software(names->rate_limiter);
	double rate = 0;

	if (!names->rate && names->rate_units)
		refuse("--rate_units is for --rate_limit; give that too, or neither");
	if (!names->rate)
		return;
	if (!values_parse_decimal(names->rate, &rate))
		refuse("--rate_limit takes a number such as 2.5, and --rate_units its unit; not '%.64s'",
		       names->rate);
	if (is_paced && options->test.is_latency)
		refuse("--rate_limit_type=SW is for bandwidth tests; give --latency_gap instead");
	if (is_paced && names->rate_units && names_match(names->rate_units, "p")) {
		if (rate < 1 || rate > MAX_RATE)
			refuse("--rate_limit must be from 1 to 10^12 messages a second, not %.64s",
			       names->rate);
		options->paced_msg_per_s = rate;
		return;
	}

	const double kbit = rate * kbit_per_unit(names->rate_units);

	if (kbit < 1 || kbit > UINT32_MAX)
		refuse("--rate_limit must come to between 1 kbit/s and 4294 Gbit/s, not %.64s",
		       names->rate);
	if (is_paced)
		options->paced_bytes_per_s = kbit * 1e3 / 8;
	else
		options->rate_limit_kbit = (uint32_t)kbit;
}
