/* SPDX-License-Identifier: BSD-3-Clause */
/* What each kind of send request is on the wire and in its completion. */
#ifndef UROCE_TRANSPORT_WORK_H
#define UROCE_TRANSPORT_WORK_H

#include "wire/opcode.h"

#include <stdbool.h>
#include <uroce/cq.h>
#include <uroce/post.h>

enum {
	WORK_KINDS = UROCE_WR_ATOMIC_FETCH_AND_ADD + 1
};

struct work_info {
	uint32_t flags; /* one of OP_SEND to OP_ATOMIC, and OP_TAKES_RECEIVE if a packet of it does
			 */
	enum uroce_wc_opcode completion;
	uint8_t operations[2][2]; /* by [is first][is last] */
};

extern const struct work_info work_table[WORK_KINDS];

/* Only its own response completes it; an ACK does not. */
static inline bool
work_awaits_response(const struct work_info *work)
{
	return work->flags & (OP_READ | OP_ATOMIC);
}

#endif
