/* SPDX-License-Identifier: BSD-3-Clause */
/* The verbs objects of a session: one buffer, one CQ, and a QP for each lane. */
#ifndef PERFTEST_LANES_H
#define PERFTEST_LANES_H

#include "session.h"

/* A lane's credit byte lies this far before its target, which is the address that the peer knows.
 */
#define CREDIT_OFFSET 4096
/* The room in a send queue for returning credit. */
#define CREDIT_REQUESTS 1

/* Creates them all, and fills in each lane's own address. */
void lanes_create(struct session *session);

/* Takes each QP to RTS, once its peer's address is known. */
void lanes_connect(struct session *session);

/* Frees whatever exists. After a false result, uroce_last_error() says why. */
bool lanes_destroy(struct session *session);

#endif
