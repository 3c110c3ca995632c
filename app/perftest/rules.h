/* SPDX-License-Identifier: BSD-3-Clause */
/* Which flags go together. Both functions take the options before any default is filled in. */
#ifndef PERFTEST_RULES_H
#define PERFTEST_RULES_H

#include "flags.h"

/* Exits unless the test can run as it was asked for. */
void rules_enforce(const struct options *options, const struct flag_names *names);

/* Names each flag that has no effect on this test. perftest runs with these, so we do too. */
void rules_note_idle_flags(const struct options *options, const struct flag_names *names);

#endif
