/* SPDX-License-Identifier: BSD-3-Clause */
/* The run of one message size: the loops that are measured. */
#ifndef PERFTEST_ROUND_H
#define PERFTEST_ROUND_H

#include "report.h"
#include "session.h"

/* Gets ready to send and to receive. The peer may begin as soon as this has returned. */
void round_prepare(struct session *session, uint32_t size);

/* Sends a window of messages that do not count, unless the peer would count them. */
void round_warm_up(struct session *session);

/* For an end that sends or receives. With --run_infinitely, each call is one period. */
struct result round_measure(struct session *session);

#endif
