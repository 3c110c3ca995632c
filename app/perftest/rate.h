/* SPDX-License-Identifier: BSD-3-Clause */
/* What --rate_limit and its kin ask for: a limit on each QP, or the pacing of our posts. */
#ifndef PERFTEST_RATE_H
#define PERFTEST_RATE_H

#include "flags.h"

/* Exits after a mistake. */
void rate_parse(struct options *options, const struct flag_names *names);

#endif
