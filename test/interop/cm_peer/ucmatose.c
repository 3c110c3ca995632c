/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * On each of ucmatose's connections the server sends its messages, the client sends as many back,
 * and the server disconnects. A stock end has one buffer for everything, which it never fills: so
 * a server's messages are all alike, and a client's repeat the last that it has got.
 */
#include "peer.h"

#include <string.h>

static const struct uroce_send_wr plain_send = { .opcode = UROCE_WR_SEND };

static void
send_messages(struct end *end, uint32_t seed)
{
	for (uint32_t i = 0; i < options.count; i++) {
		fill(end->source, seed + i);
		end_perform(end, plain_send, end->source, options.size);
	}
}

static void
receive_copies_of(struct end *end, const uint8_t *expected, uint32_t count)
{
	struct uroce_wc wc;

	for (uint32_t i = 0; i < count; i++)
		CHECK(!memcmp(end_receive(end, options.size, &wc), expected, options.size));
}

static void
serve(struct end *ends)
{
	for (uint32_t i = 0; i < options.connections; i++)
		send_messages(&ends[i], i);
	for (uint32_t i = 0; i < options.connections; i++)
		receive_copies_of(&ends[i], ends[i].source, options.count);
	for (uint32_t i = 0; i < options.connections; i++)
		CHECK(!uroce_cm_disconnect(ends[i].id));
}

/* Does not wait for the sends, since the server's disconnect may overtake its ACKs. */
static void
reply(struct end *end)
{
	struct uroce_wc wc;
	const uint8_t *first = end_receive(end, options.size, &wc);

	receive_copies_of(end, first, options.count - 1);
	for (uint32_t i = 0; i < options.count; i++)
		end_post(end, plain_send, first, options.size);
}

void
play_ucmatose(struct end *ends)
{
	ends_meet(ends, UROCE_QPT_RC);
	if (options.listens)
		serve(ends);
	else
		for (uint32_t i = 0; i < options.connections; i++)
			reply(&ends[i]);
	ends_await_disconnection(ends);
}
