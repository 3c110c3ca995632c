/* SPDX-License-Identifier: BSD-3-Clause */
/* The BPF program and map that libxdp opens for a queue, and does not close with it. */
#ifndef UROCE_DRIVERS_ETHDEV_AF_XDP_LEFTOVERS_H
#define UROCE_DRIVERS_ETHDEV_AF_XDP_LEFTOVERS_H

#include <stddef.h>
#include <stdint.h>

struct leftovers {
	size_t count;
	struct leftover {
		int fd;
		uint64_t identity; /* the type and id of a BPF object */
	} list[256];
};

/* The process's BPF objects. */
void leftovers_list(struct leftovers *all);
/* Keeps those that have been opened since leftovers_list(). */
void leftovers_keep_new(struct leftovers *all);
/* Closes every descriptor for those, once all queues are closed. */
void leftovers_close(const struct leftovers *kept);

#endif
