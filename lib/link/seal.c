/* SPDX-License-Identifier: BSD-3-Clause */
#include "link/seal.h"

struct copy {
	uint32_t crc;
	const uint8_t *data, *ahead, *to_ahead;
	uint8_t *to;
	size_t length;
};

static void
copy_with_crc(void *argument)
{
	struct copy *copy = argument;

	copy->crc = icrc_kernel->copy(copy->crc, copy->data, copy->length, copy->ahead, copy->to,
				      copy->to_ahead);
}

bool
seal_copy_guarded(uint32_t *crc, const struct rte_mbuf *payload, const uint8_t *ahead, uint8_t *to,
		  const uint8_t *to_ahead)
{
	struct copy copy = { *crc,  rte_pktmbuf_mtod(payload, uint8_t *),
			     ahead, to_ahead,
			     to,    payload->data_len };
	const enum touch result = pages_touch(attachment_of(payload)->pages, copy.data, copy.length,
					      copy_with_crc, &copy);

	*crc = copy.crc;
	return result == TOUCH_DONE;
}
