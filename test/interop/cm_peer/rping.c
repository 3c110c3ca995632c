/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * In a round of rping the client names one buffer, which the server reads, and then another, to
 * which the server writes the same text. The server answers each with a message of equal length.
 * Both roles print the text that they have got.
 */
#include "peer.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Big-endian. */
struct place {
	uint64_t addr;
	uint32_t rkey;
	uint32_t length;
};

static const struct uroce_send_wr plain_send = { .opcode = UROCE_WR_SEND };

static struct place
receive_place(struct end *end)
{
	struct place place;
	struct uroce_wc wc;

	memcpy(&place, end_receive(end, sizeof(place), &wc), sizeof(place));
	end_repost(end, wc.wr_id);
	return place;
}

/* The message goes from the room that a buffer has past `options.size`. */
static void
offer(struct end *end, uint8_t *buffer)
{
	const struct place place = { htobe64((uintptr_t)buffer), htobe32(uroce_mr_rkey(end->mr)),
				     htobe32(options.size) };

	memcpy(buffer + options.size, &place, sizeof(place));
	end_perform(end, plain_send, buffer + options.size, sizeof(place));
	receive_place(end);
}

static void
ping(struct end *end, uint32_t round)
{
	fill(end->source, round);
	offer(end, end->source);
	offer(end, end->sink);
	CHECK(!memcmp(end->sink, end->source, options.size));
	printf("ping data: %s\n", end->sink);
}

static void
serve(struct end *end, enum uroce_wr_opcode opcode)
{
	const struct place place = receive_place(end);
	const struct uroce_send_wr wr = { .opcode = opcode,
					  .wr.rdma = { be64toh(place.addr), be32toh(place.rkey) } };

	CHECK(be32toh(place.length) == options.size);
	end_perform(end, wr, end->sink, options.size);
	end_post(end, plain_send, end->source, sizeof(place));
}

static void
pong(struct end *end, bool is_last)
{
	serve(end, UROCE_WR_RDMA_READ);
	CHECK(end_await_send(end) == UROCE_WC_SUCCESS);
	serve(end, UROCE_WR_RDMA_WRITE);

	/* The client's disconnect may overtake its last ACK. */
	const enum uroce_wc_status status = end_await_send(end);

	CHECK(status == UROCE_WC_SUCCESS || (is_last && status == UROCE_WC_WR_FLUSH_ERR));
	printf("ping data: %s\n", end->sink);
}

void
play_rping(struct end *ends)
{
	ends_meet(ends, UROCE_QPT_RC);
	for (uint32_t round = 0; round < options.count; round++) {
		if (options.listens)
			pong(ends, round == options.count - 1);
		else
			ping(ends, round);
	}
	if (!options.listens)
		CHECK(!uroce_cm_disconnect(ends->id));
	ends_await_disconnection(ends);
}

static uint64_t
probes(void)
{
	uint64_t count;

	CHECK(!uroce_read_counter(device, "keepalive_probes", &count));
	return count;
}

/* A client that before each round rests for longer than a dead peer would last, and never leaves.
 */
void
play_idle_rping(struct end *ends)
{
	ends_meet(ends, UROCE_QPT_RC);
	for (uint32_t round = 0; round < options.count; round++) {
		const uint64_t before = probes();

		usleep(options.keepalive_ms * 1500);
		CHECK(probes() > before);
		ping(ends, round);
	}
	puts("resting");
	ends_await_disconnection(ends);
}
