/* SPDX-License-Identifier: BSD-3-Clause */
/* The channel as a TCP connection. */
#ifndef PERFTEST_TCP_H
#define PERFTEST_TCP_H

#include "session.h"

/* Returns the listening socket. Needs no device. */
int tcp_listen(struct session *session);

/* Waits for a client for as long as it takes, then closes the listener. */
void tcp_accept(struct session *session, int listener);

void tcp_connect(struct session *session);

void tcp_send(struct session *session, const uint8_t *bytes, size_t length);

/* Returns how many bytes were waiting, up to `length`. */
size_t tcp_take(struct session *session, uint8_t *bytes, size_t length);

void tcp_hang_up(struct session *session);

#endif
