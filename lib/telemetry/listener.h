/* SPDX-License-Identifier: BSD-3-Clause */
/* Our telemetry socket, where `dpdk-telemetry.py -f uroce -i PID` looks for it. */
#ifndef UROCE_TELEMETRY_LISTENER_H
#define UROCE_TELEMETRY_LISTENER_H

#include <sys/un.h>

struct listener {
	int fd;
	/* Abstract if the runtime directory is of no use. `uroce stat` finds that too. */
	struct sockaddr_un address;
};

/* Returns 0, or a negative errno. */
int listener_open(struct listener *listener);
/* Returns -1 with errno set; EACCES if the client was another user's, and has been sent away. */
int listener_accept(const struct listener *listener);
void listener_unlink(const struct listener *listener);

#endif
