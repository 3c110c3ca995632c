/* SPDX-License-Identifier: BSD-3-Clause */
/* A lane's QPs, of whichever transport: creating them, and aiming them at the peer's. */
#ifndef PERFTEST_QPS_H
#define PERFTEST_QPS_H

#include "session.h"

/* perftest's. */
#define QKEY 0x11111111

/* Of a lane's `qp`. */
enum uroce_qp_type qps_type(const struct session *session);

/* Fails unless the peer's GID is of our family. */
struct uroce_ah_attr qps_path_to(struct session *session, const struct lane *lane,
				 const struct uroce_gid *peer);

/* Fills in the lane's own addresses too. */
void qps_create(struct session *session, struct lane *lane, const struct uroce_qp_cap *cap);

/* Takes them to RTS, once the peer's addresses are known. */
void qps_connect(struct session *session, struct lane *lane);

/* Applies --rate_limit to connected QPs. qps_connect() has done so. */
void qps_limit_rate(struct session *session, struct lane *lane);

/* Frees whatever exists. After a false result, uroce_last_error() says why. */
bool qps_destroy(struct lane *lane);

#endif
