/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory windows. */
#include "verbs/key.h"

#include <stdlib.h>

struct uroce_mw *
uroce_alloc_mw(struct uroce_pd *pd, enum uroce_mw_type type)
{
	if (type != UROCE_MW_TYPE_1 && type != UROCE_MW_TYPE_2)
		return error_null(EINVAL, "a window's type is 1 or 2, not %d", type);

	struct uroce_mw *mw = calloc(1, sizeof(*mw));

	if (!mw)
		return error_null(ENOMEM, "no memory for a window");
	mw->grant =
		(struct grant){ .pd = pd,
				.kind = type == UROCE_MW_TYPE_1 ? GRANT_WINDOW_1 : GRANT_WINDOW_2,
				.pieces = &mw->piece };
	if (key_issue(&mw->grant)) {
		free(mw);
		return NULL;
	}
	mw->posted_key = mw->grant.key;
	return mw;
}

static int
revoke_window(void *argument)
{
	struct grant *grant = argument;

	bind_release(keys_of(grant), grant);
	key_revoke(grant);
	return 0;
}

int
uroce_dealloc_mw(struct uroce_mw *mw)
{
	if (device_call(mw->grant.pd->device, revoke_window, &mw->grant))
		return -EPERM;
	mw->grant.pd->users--;
	free(mw);
	return 0;
}

uint32_t
uroce_mw_rkey(const struct uroce_mw *mw)
{
	return mw->posted_key;
}
