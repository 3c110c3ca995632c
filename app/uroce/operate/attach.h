/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding the processes that use uroce. */
#ifndef UROCE_APP_OPERATE_ATTACH_H
#define UROCE_APP_OPERATE_ATTACH_H

#include "connection.h"

struct process {
	struct connection connection;
	size_t device_count; /* 0 if it gives no answers */
	long *devices;	     /* their numbers, rising */
};

struct processes {
	size_t count;
	struct process *list; /* by rising pid */
};

/* `pids` ends with 0. If it is empty: all in our network namespace or our runtime directory. */
struct processes attach(const pid_t *pids);
void detach(struct processes *processes);

/* Ends the program with the reason, unless each of `pids` has been found. */
void require_attached(const struct processes *processes, const pid_t *pids);
/* The same for an empty `pids`, which has found nothing. */
_Noreturn void fail_for_no_process(void);

#endif
