/* SPDX-License-Identifier: BSD-3-Clause */
/* The loop that polls everything. */
#ifndef NVMF_REACTOR_H
#define NVMF_REACTOR_H

#include "target.h"

#include <signal.h>

/* Serves until `*stop` is set. Then finishes the commands in flight, and frees every queue. */
void reactor_run(struct target *target, const volatile sig_atomic_t *stop);

#endif
