/* SPDX-License-Identifier: BSD-3-Clause */
/* What two samples show together. It is what --json prints; doc/operations.md has its fields. */
#ifndef UROCE_APP_OPERATE_REPORT_H
#define UROCE_APP_OPERATE_REPORT_H

#include "value.h"

enum {
	QPS_IN_A_TABLE = 20
};

/* Keeps up to `most_qps` of each device: those with findings first, and then the busiest. */
json_t *report_make(const json_t *earlier, const json_t *later, size_t most_qps);

/* findings.c: each returns [{"cause", "text"}], for what has its rates already. */

/* `earlier` is the same QP in the first sample, or NULL. */
json_t *findings_of_qp(const json_t *qp, const json_t *earlier);
json_t *findings_of_device(const json_t *device);

/* table.c. Sentences are wrapped at `width`, unless that is 0. */
void table_print(FILE *to, const json_t *report, size_t width);

/* prometheus.c */
void prometheus_print(FILE *to, const json_t *report);

#endif
