/* SPDX-License-Identifier: BSD-3-Clause */
#include "ethdev/memif_rings.h"

#include "base/spec.h"

#include <stdio.h>
#include <string.h>

struct __attribute__((packed)) hello_message {
	char name[32];
	uint16_t least_version, most_version, last_region, last_ring_to_client;
};

struct __attribute__((packed)) disconnect_message {
	uint32_t code;
	char reason[96];
};

static void
write_name(struct hello_message *hello, unsigned int pipelines)
{
	snprintf(hello->name, sizeof(hello->name), "uroce pipelines=%u", pipelines);
}

/* A server that does not say is taken to have as many as we have. */
static uint16_t
server_pipelines(const struct rings *rings, const struct hello_message *hello)
{
	struct hello_message expected;

	for (unsigned int count = 1; count <= SPEC_MAX_PIPELINES; count++) {
		write_name(&expected, count);
		if (!strncmp(hello->name, expected.name, sizeof(expected.name)))
			return count;
	}
	return rings->pipelines;
}

static void
amend_hello(const struct rings *rings, struct hello_message *hello)
{
	if (rings->is_server) {
		write_name(hello, rings->pipelines);
		return;
	}

	const uint16_t last = server_pipelines(rings, hello) - 1;

	if (last < hello->last_ring_to_client)
		hello->last_ring_to_client = last;
}

static void
count_ring(struct rings *rings, const struct memif_ring_message *ring)
{
	if ((bool)(ring->flags & MEMIF_RING_IS_TO_SERVER) == rings->is_server)
		rings->rx++;
	else
		rings->tx++;
}

bool
rings_agree(struct rings *rings, struct memif_message *message)
{
	void *body = message->wire.body;
	struct disconnect_message *refusal = body;

	if (message->wire.type == MEMIF_HELLO)
		amend_hello(rings, body);
	else if (message->wire.type == MEMIF_ADD_RING)
		count_ring(rings, body);
	if (message->wire.type != MEMIF_CONNECT ||
	    (rings->tx == rings->pipelines && rings->rx <= SPEC_MAX_PIPELINES))
		return true;
	memset(&message->wire, 0, sizeof(message->wire));
	message->wire.type = MEMIF_DISCONNECT;
	snprintf(refusal->reason, sizeof(refusal->reason),
		 "uroce has pipelines=%u, and needs as many rings to send on", rings->pipelines);
	return false;
}
