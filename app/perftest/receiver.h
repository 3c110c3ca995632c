/* SPDX-License-Identifier: BSD-3-Clause */
/* Noticing the peer's SENDs and WRITEs, and making room for more. */
#ifndef PERFTEST_RECEIVER_H
#define PERFTEST_RECEIVER_H

#include "session.h"

/* Tells the completion of a credit from that of a message. */
#define CREDIT_WR_ID 0

/* How much a slot must hold in a round. Receives that lost messages leave behind serve the next. */
static inline uint32_t
receiver_room(const struct session *session, uint32_t size)
{
	const struct settings *test = session->test;

	return test_is_lossy(test) && test->verb == VERB_SEND ? session->largest_size : size;
}

/* Posts the first receives, or clears the marks of WRITEs. */
void receiver_prepare(struct session *session);

/* Takes the completion of a receive. */
void receiver_complete(struct session *session, struct lane *lane, const struct uroce_wc *wc);

/* Takes the WRITEs that have arrived, and returns credit for what has been verified. */
void receiver_scan(struct session *session);

/* Aims and posts a WRITE that gives credit or asks for it. A lane has room for one. */
void receiver_post_credit(struct session *session, struct lane *lane,
			  struct uroce_send_wr *request);

void receiver_complete_credit(struct session *session, struct lane *lane);

#endif
