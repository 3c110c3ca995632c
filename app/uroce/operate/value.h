/* SPDX-License-Identifier: BSD-3-Clause */
/* Samples and reports are JSON. Most of it is another process's word, and may be of any shape. */
#ifndef UROCE_APP_OPERATE_VALUE_H
#define UROCE_APP_OPERATE_VALUE_H

#include <jansson.h>
#include <stdbool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

/* These give 0 and "" for what is missing, also from an object that is NULL. */
double number_at(const json_t *object, const char *key);
json_int_t integer_at(const json_t *object, const char *key);
const char *text_at(const json_t *object, const char *key);

/* Of a report's device, pipeline or QP: how fast a count has risen. */
double rate_at(const json_t *object, const char *key);

void set_integer(json_t *object, const char *key, json_int_t value);
void count_one(json_t *counts, const char *key);

/* For "drop_bad_icrc", "bad_icrc"; NULL for a counter of something else. */
const char *drop_reason(const char *counter);

/* For people: printf("%s", short_count(1234567).text) gives "1.23M". */
struct short_text {
	char text[16];
};

struct short_text short_count(double count);
struct short_text short_time(double time_ns);

#endif
