/* SPDX-License-Identifier: BSD-3-Clause */
/* The commands of an enabled controller's admin queue. */
#ifndef NVMF_ADMIN_H
#define NVMF_ADMIN_H

#include "queue.h"

void admin_execute(struct command *command);

#endif
