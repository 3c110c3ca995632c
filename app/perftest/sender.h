/* SPDX-License-Identifier: BSD-3-Clause */
/* Posting a round's requests, and accounting for their completions. */
#ifndef PERFTEST_SENDER_H
#define PERFTEST_SENDER_H

#include "session.h"

/* Builds each lane's list of requests, so that posting has next to nothing to fill in. */
void sender_prepare(struct session *session);

/* Whether sender_post_one() would. */
bool sender_may_post(const struct session *session, const struct lane *lane);

/* Posts a latency test's next message, unless the lane has reached its goal or has no room. */
bool sender_post_one(struct session *session, struct lane *lane);

/* Posts all that there is room for, on every lane. */
void sender_fill(struct session *session);

/* Asks for credit on each lane that has none, with an empty WRITE that says how far it has got. */
void sender_probe(struct session *session);

void sender_complete(struct session *session, struct lane *lane, const struct uroce_wc *wc);

/* Gives a timed round its goal: one more list on each lane, to vouch for all before it. */
void sender_finish(struct session *session);

#endif
