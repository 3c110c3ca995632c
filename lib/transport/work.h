/* SPDX-License-Identifier: BSD-3-Clause */
/* What each kind of send request is on the wire and in its completion. */
#ifndef UROCE_TRANSPORT_WORK_H
#define UROCE_TRANSPORT_WORK_H

#include "wire/opcode.h"

#include <stdbool.h>
#include <uroce/cq.h>
#include <uroce/post.h>

/* A request's kind is its opcode, with uroce's own moved down behind those of verbs. */
enum {
	WORK_READ_WITH_INV = UROCE_WR_ATOMIC_WRITE + 1,
	WORK_FAST_REG,
	WORK_KINDS
};

struct work_info {
	/*
	 * One of OP_SEND to OP_ATOMIC_WRITE, or none for work that sends nothing; OP_TAKES_RECEIVE
	 * if a packet of it does; OP_PAYLOAD if it has a scatter/gather list.
	 */
	uint32_t flags;
	uint8_t transports; /* ON_RC and so on; 0: no such kind */
	enum uroce_wc_opcode completion;
	uint8_t operations[2][2]; /* by [is first][is last] */
};

extern const struct work_info work_table[WORK_KINDS];

/* An opcode that we do not have gives a kind that no transport has, or one past the table. */
static inline unsigned int
work_kind(enum uroce_wr_opcode opcode)
{
	const unsigned int value = opcode, own = value - UROCE_WR_RDMA_READ_WITH_INV;

	if (value < WORK_READ_WITH_INV)
		return value;
	return own < WORK_KINDS - WORK_READ_WITH_INV ? WORK_READ_WITH_INV + own : WORK_KINDS;
}

/* Only its own response completes it; an ACK does not. */
static inline bool
work_awaits_response(const struct work_info *work)
{
	return work->flags & OP_ANSWERED;
}

static inline bool
work_is_local(const struct work_info *work)
{
	return !work->flags;
}

#endif
