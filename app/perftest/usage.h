/* SPDX-License-Identifier: BSD-3-Clause */
/* The text of --help. */
#ifndef PERFTEST_USAGE_H
#define PERFTEST_USAGE_H

void usage_print(void);

#endif
