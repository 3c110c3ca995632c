/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/work.h"

/* clang-format off */
#define PARTS(kind, ending) { \
	{ OPERATION_##kind##_MIDDLE, OPERATION_##kind##_LAST##ending }, \
	{ OPERATION_##kind##_FIRST, OPERATION_##kind##_ONLY##ending } }
#define WHOLE(operation) { [true][true] = OPERATION_##operation }

const struct work_info work_table[] = {
	[UROCE_WR_RDMA_WRITE] = { OP_WRITE, UROCE_WC_RDMA_WRITE, PARTS(WRITE, ) },
	[UROCE_WR_RDMA_WRITE_WITH_IMM] =
		{ OP_WRITE | OP_TAKES_RECEIVE, UROCE_WC_RDMA_WRITE, PARTS(WRITE, _IMM) },
	[UROCE_WR_SEND] = { OP_SEND | OP_TAKES_RECEIVE, UROCE_WC_SEND, PARTS(SEND, ) },
	[UROCE_WR_SEND_WITH_IMM] = { OP_SEND | OP_TAKES_RECEIVE, UROCE_WC_SEND, PARTS(SEND, _IMM) },
	[UROCE_WR_RDMA_READ] = { OP_READ, UROCE_WC_RDMA_READ, WHOLE(READ_REQUEST) },
	[UROCE_WR_ATOMIC_CMP_AND_SWP] = { OP_ATOMIC, UROCE_WC_COMP_SWAP, WHOLE(COMPARE_SWAP) },
	[UROCE_WR_ATOMIC_FETCH_AND_ADD] = { OP_ATOMIC, UROCE_WC_FETCH_ADD, WHOLE(FETCH_ADD) },
};
/* clang-format on */
