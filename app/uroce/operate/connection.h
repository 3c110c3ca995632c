/* SPDX-License-Identifier: BSD-3-Clause */
/* A client of DPDK's telemetry protocol, whether DPDK or uroce is its server. */
#ifndef UROCE_APP_OPERATE_CONNECTION_H
#define UROCE_APP_OPERATE_CONNECTION_H

#include "value.h"

#include <sys/types.h>

struct connection {
	int fd;
	pid_t pid; /* the kernel's word, as our pid namespace has it */
	/* ETIMEDOUT, or EPIPE if the other end has hung up. Every later request then fails. */
	int error;
};

/* A name that starts with '@' is abstract. Fails for another user's socket, unless we are root. */
bool connection_open(struct connection *connection, const char *name);
/* Due once, before the first request. */
void connection_await_greeting(struct connection *connection);
/* Returns the answer, which is the caller's; or NULL for none, and for null. */
__attribute__((format(printf, 2, 3))) json_t *connection_ask(struct connection *connection,
							     const char *format, ...);

#endif
