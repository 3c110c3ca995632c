/* SPDX-License-Identifier: BSD-3-Clause */
/* A lane's QPs, of whichever transport: creating them, and aiming them at the peer's. */
#ifndef PERFTEST_QPS_H
#define PERFTEST_QPS_H

#include "session.h"

/* perftest's. */
#define QKEY 0x11111111

/* Fills in the lane's own addresses too. */
void qps_create(struct session *session, struct lane *lane, const struct uroce_qp_cap *cap);

/* Takes them to RTS, once the peer's addresses are known. */
void qps_connect(struct session *session, struct lane *lane);

/* Frees whatever exists. After a false result, uroce_last_error() says why. */
bool qps_destroy(struct lane *lane);

#endif
