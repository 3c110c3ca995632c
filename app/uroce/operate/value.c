/* SPDX-License-Identifier: BSD-3-Clause */
#include "value.h"

#include <string.h>

double
number_at(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

json_int_t
integer_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

const char *
text_at(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

double
rate_at(const json_t *object, const char *key)
{
	return number_at(json_object_get(object, "per_second"), key);
}

void
set_integer(json_t *object, const char *key, json_int_t value)
{
	json_object_set_new(object, key, json_integer(value));
}

void
count_one(json_t *counts, const char *key)
{
	set_integer(counts, key, integer_at(counts, key) + 1);
}

const char *
drop_reason(const char *counter)
{
	static const char prefix[] = "drop_";

	return strncmp(counter, prefix, strlen(prefix)) ? NULL : counter + strlen(prefix);
}

/* `units` go up by a thousand each, and end with NULL. */
static struct short_text
scale(double value, const char *const *units, int digits)
{
	struct short_text out;

	if (value > 0 && value < 0.01)
		return (struct short_text){ "<0.01" };
	for (; value >= 999.5 && units[1]; units++)
		value /= 1000;
	snprintf(out.text, sizeof(out.text), "%.*g%s",
		 value >= 99.5 ? 3
		 : value < 1   ? 1
			       : digits,
		 value, *units);
	return out;
}

struct short_text
short_count(double count)
{
	return scale(count, (const char *const[]){ "", "k", "M", "G", "T", "P", "E", NULL }, 3);
}

struct short_text
short_time(double time_ns)
{
	return scale(time_ns, (const char *const[]){ "ns", "us", "ms", "s", "ks", "Ms", NULL }, 2);
}
