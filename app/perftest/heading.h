/* SPDX-License-Identifier: BSD-3-Clause */
/* What the table says of a test before it runs. The labels are perftest's. */
#ifndef PERFTEST_HEADING_H
#define PERFTEST_HEADING_H

#include "session.h"

/* Such as "RDMA_Write Bidirectional BW Test". Valid until the next call. */
char *heading_title(const struct session *session);

/* The SPEC, made printable. Valid until the next call. */
const char *heading_device(const struct session *session);

void heading_print_settings(const struct session *session);
void heading_print_addresses(const struct session *session);

#endif
