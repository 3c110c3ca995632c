/* SPDX-License-Identifier: BSD-3-Clause */
/* What goes with a payload that an mbuf refers to in registered memory. */
#ifndef UROCE_LINK_ATTACHMENT_H
#define UROCE_LINK_ATTACHMENT_H

#include "base/pages.h"

#include <rte_mbuf.h>

enum pin_kind {
	PIN_OF_OUTBOX,
	PIN_OF_REGION,
	PIN_OF_REQUEST,
	PIN_KINDS
};

/* Lies in the mbuf's own buffer, which is idle while another is attached. Any pool has that. */
struct attachment {
	struct rte_mbuf_ext_shared_info shared;
	uint32_t *pins[PIN_KINDS];
	/* Only a link that seals chains is given guarded ones. */
	const struct pages *pages;
};

static inline const struct attachment *
attachment_of(const struct rte_mbuf *payload)
{
	return container_of(payload->shinfo, struct attachment, shared);
}

#endif
