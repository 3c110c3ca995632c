/* SPDX-License-Identifier: BSD-3-Clause */
/* What the posting of sends and of receives share. */
#ifndef UROCE_VERBS_POST_H
#define UROCE_VERBS_POST_H

#include "verbs/qp.h"

static inline uint64_t
list_length(const struct uroce_sge *list, int count)
{
	uint64_t length = 0;

	for (int i = 0; i < count; i++)
		length += list[i].length;
	return length;
}

static inline void
copy_list(struct uroce_sge *to, const struct uroce_sge *list, int count)
{
	for (int i = 0; i < count; i++)
		to[i] = list[i];
}

/* post_keys.c: checks and fills in a request that changes a key. Records why it fails. */
int post_key_work(const struct uroce_qp *qp, const struct uroce_send_wr *wr, enum grant_kind window,
		  struct send_wqe *wqe);

#endif
