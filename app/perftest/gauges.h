/* SPDX-License-Identifier: BSD-3-Clause */
/* What is read before and after a round: the cycle counter, the CPUs' load and -W's counters. */
#ifndef PERFTEST_GAUGES_H
#define PERFTEST_GAUGES_H

#include "report.h"

void gauges_start(struct session *session);

/* Adds to the result what has happened since the start. */
void gauges_read(struct session *session, struct result *result);

#endif
