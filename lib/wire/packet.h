/* SPDX-License-Identifier: BSD-3-Clause */
/* A received packet, from the BTH on. */
#ifndef UROCE_WIRE_PACKET_H
#define UROCE_WIRE_PACKET_H

#include "base/counters.h"
#include "wire/headers.h"
#include "wire/opcode.h"
#include "wire/psn.h"

#include <rte_branch_prediction.h>
#include <stdbool.h>

struct packet {
	const struct bth *bth;
	const struct opcode_info *op;
	const uint8_t *payload;
	uint32_t payload_length; /* without the pad */
	uint32_t psn;
	uint32_t qpn;
	bool ack_requested;
};

/* A header that the packet's opcode has: PACKET_HEADER(packet, reth)->rkey. */
#define PACKET_HEADER(packet, name) \
	((const struct name *)((const uint8_t *)(packet)->bth + (packet)->op->name))

static inline uint32_t
packet_srq_number(const struct packet *packet)
{
	return rte_be_to_cpu_32(PACKET_HEADER(packet, xrceth)->srq_num) & QPN_MASK;
}

/* `length` runs from the BTH, which the caller has seen to be whole, up to the ICRC. */
static inline enum counter
packet_parse(const uint8_t *data, uint32_t length, struct packet *packet)
{
	const struct bth *bth = (const struct bth *)data;
	const struct opcode_info *op = &opcode_table[bth->opcode];
	const uint32_t overhead = op->payload + (bth->flags >> BTH_PAD_SHIFT & BTH_PAD_MASK);
	const uint32_t psn = rte_be_to_cpu_32(bth->psn);

	if (unlikely(bth->flags & BTH_VERSION_MASK))
		return COUNTER_drop_bad_version;
	if (unlikely(!op->flags))
		return COUNTER_drop_unknown_opcode;
	if (unlikely(length < overhead || length % 4 ||
		     (!(op->flags & OP_PAYLOAD) && length != op->payload)))
		return COUNTER_drop_bad_length;
	*packet = (struct packet){
		.bth = bth,
		.op = op,
		.payload = data + op->payload,
		.payload_length = length - overhead,
		.psn = psn & PSN_MASK,
		.qpn = rte_be_to_cpu_32(bth->qpn) & QPN_MASK,
		.ack_requested = psn & BTH_ACK_REQUEST,
	};
	return NO_DROP;
}

#endif
