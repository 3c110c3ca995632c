/* SPDX-License-Identifier: BSD-3-Clause */
/* -R: the lanes' QPs, connected by the connection manager in the order of the lanes. */
#ifndef PERFTEST_CM_QPS_H
#define PERFTEST_CM_QPS_H

#include "session.h"

void cm_qps_listen(struct session *session);

/* In either role. Leaves every QP in RTS. */
void cm_qps_connect(struct session *session);

/* Once the peer has done so too: learns what the connection manager has chosen. */
void cm_qps_settle(struct session *session);

#endif
