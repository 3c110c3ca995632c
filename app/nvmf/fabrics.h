/* SPDX-License-Identifier: BSD-3-Clause */
/* The Fabrics commands: Connect, and the properties that stand in for registers. */
#ifndef NVMF_FABRICS_H
#define NVMF_FABRICS_H

#include "queue.h"

void fabrics_execute(struct command *command);

#endif
