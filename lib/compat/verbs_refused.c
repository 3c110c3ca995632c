/* SPDX-License-Identifier: BSD-3-Clause */
/* Functions for what uroce lacks. Those of libibverbs would take our objects for its own. */
#include "verbs_objects.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

INTERPOSED struct ibv_mr *
ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova, int fd,
		  int access)
{
	return refuse_null(EOPNOTSUPP);
}

INTERPOSED struct ibv_context *
ibv_import_device(int cmd_fd)
{
	return refuse_null(EOPNOTSUPP);
}

INTERPOSED struct ibv_pd *
ibv_import_pd(struct ibv_context *context, uint32_t pd_handle)
{
	return refuse_null(EOPNOTSUPP);
}

INTERPOSED struct ibv_mr *
ibv_import_mr(struct ibv_pd *pd, uint32_t mr_handle)
{
	return refuse_null(EOPNOTSUPP);
}

INTERPOSED struct ibv_dm *
ibv_import_dm(struct ibv_context *context, uint32_t dm_handle)
{
	return refuse_null(EOPNOTSUPP);
}

INTERPOSED void
ibv_unimport_pd(struct ibv_pd *pd)
{
	errno = EOPNOTSUPP;
}

INTERPOSED void
ibv_unimport_mr(struct ibv_mr *mr)
{
	errno = EOPNOTSUPP;
}

INTERPOSED void
ibv_unimport_dm(struct ibv_dm *dm)
{
	errno = EOPNOTSUPP;
}

INTERPOSED int
ibv_query_ece(struct ibv_qp *qp, struct ibv_ece *ece)
{
	return refuse(EOPNOTSUPP);
}

INTERPOSED int
ibv_set_ece(struct ibv_qp *qp, struct ibv_ece *ece)
{
	return refuse(EOPNOTSUPP);
}

/* This one alone returns a negative errno. */
INTERPOSED int
ibv_resolve_eth_l2_from_gid(struct ibv_context *context, struct ibv_ah_attr *attr,
			    uint8_t eth_mac[ETHERNET_LL_SIZE], uint16_t *vid)
{
	return -refuse(EOPNOTSUPP);
}
