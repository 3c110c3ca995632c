/* SPDX-License-Identifier: BSD-3-Clause */
/* The syntax of numbers, and of lists of them. Nothing here does I/O or exits. */
#ifndef PERFTEST_VALUES_H
#define PERFTEST_VALUES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Decimal, or hexadecimal behind 0x. Returns 0, -EINVAL or -ERANGE. */
int values_parse_count(const char *text, uint64_t *value);

/* Such as 2.5. */
bool values_parse_decimal(const char *text, double *value);

/*
 * Counts of at most `max`, with commas or white space between them. Returns how many there are, or
 * 0 if one is wrong or they exceed `room`.
 */
size_t values_parse_list(const char *text, uint32_t max, uint32_t *values, size_t room);

#endif
