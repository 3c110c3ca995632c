/* SPDX-License-Identifier: BSD-3-Clause */
/* The verbs objects of a session: one buffer, one CQ, perhaps an SRQ, and the lanes. */
#ifndef PERFTEST_LANES_H
#define PERFTEST_LANES_H

#include "session.h"

/* A lane's credit byte lies this far before its target, which is the address that the peer knows.
 */
#define CREDIT_OFFSET 4096
/* The room in a send queue for returning credit. */
#define CREDIT_REQUESTS 1
/* Receives per post, without --recv_post_list. */
#define RECEIVE_BATCH 32

/* Creates them all, and fills in each lane's own address. */
void lanes_create(struct session *session);

/* What the peer may do here: a set of uroce_access_flags. */
unsigned int lanes_remote_access(const struct settings *test);

/* The receives that one lane keeps posted, in its own queue or in the shared one. */
static inline uint32_t
lanes_receive_depth(const struct session *session)
{
	const struct options *options = session->options;

	return (uint32_t)(options->use_srq ? options->rx_depth / options->test.qps
					   : options->rx_depth);
}

/* What a receive takes before its message. That goes in front of the slot, which stays aligned. */
static inline uint32_t
lanes_header_bytes(const struct session *session)
{
	return session->test->transport == TRANSPORT_UD ? UROCE_GRH_SIZE : 0;
}

/* Frees whatever exists. After a false result, uroce_last_error() says why. */
bool lanes_destroy(struct session *session);

#endif
