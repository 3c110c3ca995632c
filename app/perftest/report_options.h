/* SPDX-License-Identifier: BSD-3-Clause */
/* What the flags about results ask for: their form, the counters beside them, their limits. */
#ifndef PERFTEST_REPORT_OPTIONS_H
#define PERFTEST_REPORT_OPTIONS_H

#include "flags.h"

/* Exits after a mistake. */
void report_options_parse(struct options *options, const struct flag_names *names);

#endif
