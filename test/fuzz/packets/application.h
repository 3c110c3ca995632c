/* SPDX-License-Identifier: BSD-3-Clause */
/* The node's application. It holds each completion against what it has posted. */
#ifndef TEST_FUZZ_APPLICATION_H
#define TEST_FUZZ_APPLICATION_H

#include "fixture/world.h"

void application_begin(struct node *node);

/* These do nothing if the buffers have run out, or the QP takes no such request. */
void application_send(enum uroce_wr_opcode opcode, uint32_t length, unsigned int flags);
void application_receive(uint32_t length);

void application_poll(void);

/* Flushes the QP, which must then have completed all that it holds, and resets it. */
void application_reset(void);

#endif
