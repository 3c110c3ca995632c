/* SPDX-License-Identifier: BSD-3-Clause */
/* Requests that bind a window or fill a fast region. Ranges and rights are checked in turn. */
#include "verbs/key.h"
#include "verbs/post.h"

enum {
	WINDOW_ACCESS = REMOTE_RIGHTS & ~UROCE_ACCESS_FLUSH_PERSISTENT,
	FAST_ACCESS = WINDOW_ACCESS | UROCE_ACCESS_LOCAL_WRITE | UROCE_ACCESS_ZERO_BASED |
		      UROCE_ACCESS_RELAXED_ORDERING,
};

static int
check_device(const struct uroce_qp *qp, const struct grant *grant)
{
	if (grant->pd->device == qp->device)
		return 0;
	return error_set(EINVAL, "the window or region belongs to another device than the QP");
}

/* Only the low byte is the caller's. */
static uint32_t
new_key(uint32_t old, uint32_t given)
{
	return old >> KEY_ID_SHIFT << KEY_ID_SHIFT | (uint8_t)given;
}

static int
post_bind(const struct uroce_qp *qp, const struct uroce_send_wr *wr, enum grant_kind kind,
	  struct send_wqe *wqe)
{
	const struct uroce_mw_bind_info *info = &wr->bind_mw.bind_info;
	const bool is_type_2 = kind == GRANT_WINDOW_2;
	struct uroce_mw *mw = wr->bind_mw.mw;

	if (!mw || mw->grant.kind != kind)
		return error_set(
			EINVAL,
			"a type 1 window is bound by uroce_bind_mw(), and a type 2 window by UROCE_WR_BIND_MW");
	if (is_type_2 && !info->length)
		return error_set(
			EINVAL,
			"the length is 0; a type 2 window is unbound by UROCE_WR_LOCAL_INV");
	if (info->length && (!info->mr || info->mr->grant.pd->device != qp->device))
		return error_set(EINVAL, "the bind names no region of the QP's device");
	if (access_check(info->mw_access_flags,
			 WINDOW_ACCESS | (is_type_2 ? UROCE_ACCESS_ZERO_BASED : 0)) ||
	    check_device(qp, &mw->grant))
		return -EINVAL;
	wqe->rkey = mw->posted_key = new_key(mw->posted_key, wr->bind_mw.rkey);
	wqe->bind = (struct window_bind){ info->addr, info->length,
					  info->length ? info->mr->posted_key : 0,
					  info->mw_access_flags };
	return 0;
}

static int
check_dif(const struct uroce_fast_reg *attr)
{
	struct uroce_dif dif;
	uint64_t length = 0;
	const int error = SIZED_READ(&dif, attr->dif, struct uroce_dif, app_tag_mask);

	if (error)
		return error;
	for (uint32_t i = 0; i < attr->page_count; i++)
		length += attr->pages[i].length;
	return dif_check_settings(&dif, length, attr->access);
}

static int
post_fast_reg(const struct uroce_qp *qp, const struct uroce_send_wr *wr, struct send_wqe *wqe)
{
	struct uroce_mr *mr = wr->fast_reg.mr;
	struct uroce_fast_reg attr;
	int error = SIZED_READ(&attr, wr->fast_reg.attr, struct uroce_fast_reg, key);

	if (error)
		return error;
	if (!mr || mr->grant.kind != GRANT_FAST_REGION)
		return error_set(EINVAL, "UROCE_WR_FAST_REG needs a region from uroce_alloc_mr()");
	if (!attr.page_count || attr.page_count > mr->grant.max_pieces)
		return error_set(EINVAL, "page_count is %u; the region takes 1 to %u",
				 attr.page_count, mr->grant.max_pieces);
	if (access_check(attr.access, FAST_ACCESS) || check_device(qp, &mr->grant))
		return -EINVAL;
	error = dif_settings_of(&attr) ? check_dif(&attr) : 0;
	if (error)
		return error;
	wqe->rkey = mr->posted_key = new_key(mr->posted_key, attr.key);
	wqe->fast_reg = wr->fast_reg.attr;
	return 0;
}

int
post_key_work(const struct uroce_qp *qp, const struct uroce_send_wr *wr, enum grant_kind window,
	      struct send_wqe *wqe)
{
	if (wr->opcode == UROCE_WR_BIND_MW)
		return post_bind(qp, wr, window, wqe);
	return wr->opcode == UROCE_WR_FAST_REG ? post_fast_reg(qp, wr, wqe) : 0;
}
