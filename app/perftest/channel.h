/* SPDX-License-Identifier: BSD-3-Clause */
/* The TCP connection to the peer. The device keeps running during every wait. */
#ifndef PERFTEST_CHANNEL_H
#define PERFTEST_CHANNEL_H

#include "session.h"

/* Returns the listening socket. Needs no device. */
int channel_listen(struct session *session);

/* Waits for a client for as long as it takes, then closes the listener. */
void channel_accept(struct session *session, int listener);

void channel_connect(struct session *session);

void channel_send(struct session *session, const uint8_t *bytes, size_t length);
void channel_receive(struct session *session, uint8_t *bytes, size_t length);

/* Trades records of one length. The client speaks first. */
void channel_swap(struct session *session, const uint8_t *own, uint8_t *peer, size_t length);

/* Ends our side, and keeps serving the peer for a moment unless it ends its own. */
void channel_hang_up(struct session *session);

#endif
