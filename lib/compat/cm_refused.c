/* SPDX-License-Identifier: BSD-3-Clause */
/* What librdmacm has and uroce lacks. */
#include "cm_parts.h"

#include <rdma/rsocket.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

INTERPOSED int
rdma_set_local_ece(struct rdma_cm_id *id, struct ibv_ece *ece)
{
	return cm_fail(EOPNOTSUPP);
}

INTERPOSED int
rdma_get_remote_ece(struct rdma_cm_id *id, struct ibv_ece *ece)
{
	return cm_fail(EOPNOTSUPP);
}

INTERPOSED int
rdma_reject_ece(struct rdma_cm_id *id, const void *private_data, uint8_t private_data_len)
{
	return cm_fail(EOPNOTSUPP);
}

/*
 * librdmacm's rsockets would get their ids from us, and read them as their own private struct.
 * Without a socket their other calls have nothing to act on.
 */
INTERPOSED int
rsocket(int domain, int type, int protocol)
{
	return cm_fail(EOPNOTSUPP);
}
