/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the ends say to each other, in order. It is perftest's conversation, whose records have no
 * names: each end has to know what comes next. Two uroce ends add a few records of their own.
 */
#ifndef PERFTEST_EXCHANGE_H
#define PERFTEST_EXCHANGE_H

#include "report.h"
#include "session.h"

/* Learns who the peer is, and settles the path MTU. */
void exchange_greetings(struct session *session);

/* Trades addresses, and returns once the QPs of both ends are connected. */
void exchange_connect(struct session *session);

/* Comes after the round's receives have been posted. */
void exchange_begin_round(struct session *session);

/* Tells a uroce peer how many messages this round had, or learns it. Both may be repeated. */
void exchange_tell_count(struct session *session);
uint64_t exchange_learn_count(struct session *session);

/*
 * Returns only if a uroce peer is content with the round too. Adds its share of a -b result, or of
 * one that is counted at the receiver.
 */
void exchange_end_round(struct session *session, struct result *result);

/* Ends a one-way write_bw, read_bw or atomic_bw: the client's last result becomes the server's. */
void exchange_hand_over(struct session *session, struct result *result);

void exchange_goodbye(struct session *session);

#endif
