/* SPDX-License-Identifier: BSD-3-Clause */
/* Results as JSON: our lines for --json, and perftest's file for --out_json. */
#ifndef PERFTEST_JSON_H
#define PERFTEST_JSON_H

#include "report.h"

void json_print_result(struct session *session, const struct result *result);

/* Replaces the file, so it holds the last result alone. */
void json_write_file(struct session *session, const struct result *result);

#endif
