/* SPDX-License-Identifier: BSD-3-Clause */
/* --pair: both ends on this machine, joined by memif and a socket pair. */
#ifndef PERFTEST_PAIR_H
#define PERFTEST_PAIR_H

#include "session.h"

/*
 * Forks, and returns in both processes with the session's role and socket, the SPEC and the
 * server's address filled in. The parent is the client. DPDK does not survive a fork, so no device
 * may be open yet.
 */
void pair_start(struct session *session, struct options *options);

/* In the client, waits for the server and returns whether it succeeded. Exiting does so too. */
bool pair_finish(void);

#endif
