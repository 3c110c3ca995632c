/* SPDX-License-Identifier: BSD-3-Clause */
#include "packets/script.h"

#include "packets/areas.h"

enum {
	MOST_PENDING = 64,
	LONGEST_PAYLOAD = 4200,
	CNP_RESERVED_BYTES = 16,
};

static struct {
	struct node *node;
	uint32_t other_qpn;
	uint8_t via;
	uint32_t mtu, next_psn, msn;
	unsigned int count;
	struct packet pending[MOST_PENDING];
} script;

void
script_begin(struct node *node, uint32_t other_qpn)
{
	const enum uroce_qp_type type = type_of(node->qp);
	struct uroce_qp_attr attr;

	EXPECT_OK(uroce_query_qp(node->qp, &attr, UROCE_QP_RQ_PSN | UROCE_QP_PATH_MTU));
	script.node = node;
	script.other_qpn = other_qpn;
	script.via = type == UROCE_QPT_RC   ? VIA_RC
		     : type == UROCE_QPT_UC ? VIA_UC
		     : type == UROCE_QPT_UD ? VIA_UD
					    : VIA_XRC;
	script.mtu = type == UROCE_QPT_UD ? LONGEST_PAYLOAD : 128U << attr.path_mtu;
	script.next_psn = attr.rq_psn;
	script.count = script.msn = 0;
}

static void
add(struct packet packet)
{
	packet.opcode |= packet.opcode == OP_CNP ? 0 : script.via;
	packet.qkey = QKEY;
	packet.source_qp = PEER_QPN;
	packet.srq_num = script.node->srq ? uroce_srq_num(script.node->srq) : 0;
	if (script.count < MOST_PENDING)
		script.pending[script.count++] = packet;
}

static uint32_t
packets_for(uint32_t length)
{
	return length ? (length - 1) / script.mtu + 1 : 1;
}

/* `opcodes` are the first, middle, last and only one. Returns how many packets it takes. */
static uint32_t
add_message(struct packet packet, uint32_t length, const uint8_t opcodes[4])
{
	const uint32_t count = packets_for(length);

	for (uint32_t i = 0; i < count; i++, packet.psn++) {
		packet.ack_req = i == count - 1;
		packet.opcode = opcodes[packet.ack_req ? 2 + !i : !!i];
		packet.length = RTE_MIN(script.mtu, length - i * script.mtu);
		add(packet);
	}
	return count;
}

/* Returns how many PSNs it takes. */
static uint32_t
add_single(struct packet packet, enum request request, uint8_t flush_bits)
{
	static const uint8_t opcodes[] = {
		[REQUEST_READ] = OP_READ,	    [REQUEST_COMPARE_SWAP] = OP_COMPARE_SWAP,
		[REQUEST_FETCH_ADD] = OP_FETCH_ADD, [REQUEST_ATOMIC_WRITE] = OP_ATOMIC_WRITE,
		[REQUEST_FLUSH] = OP_FLUSH,	    [REQUEST_CNP] = OP_CNP,
	};

	packet.opcode = opcodes[request];
	packet.swap_add = packet.dma_length;
	packet.compare = load64(pattern);
	packet.feth = flush_bits ^ UROCE_FLUSH_GLOBAL;
	if (request == REQUEST_ATOMIC_WRITE)
		packet.length = packet.dma_length = sizeof(uint64_t);
	if (request == REQUEST_CNP)
		packet.length = CNP_RESERVED_BYTES;
	add(packet);
	return request == REQUEST_READ ? packets_for(packet.dma_length) : request != REQUEST_CNP;
}

void
script_add_request(const struct step *step)
{
	static const uint8_t messages[][4] = {
		[REQUEST_SEND] = { OP_SEND_FIRST, OP_SEND_MIDDLE, OP_SEND_LAST, OP_SEND_ONLY },
		[REQUEST_SEND_IMM] = { OP_SEND_FIRST, OP_SEND_MIDDLE, OP_SEND_LAST_IMM,
				       OP_SEND_ONLY_IMM },
		[REQUEST_SEND_INV] = { OP_SEND_FIRST, OP_SEND_MIDDLE, OP_SEND_LAST_INV,
				       OP_SEND_ONLY_INV },
		[REQUEST_WRITE] = { OP_WRITE_FIRST, OP_WRITE_MIDDLE, OP_WRITE_LAST, OP_WRITE_ONLY },
		[REQUEST_WRITE_IMM] = { OP_WRITE_FIRST, OP_WRITE_MIDDLE, OP_WRITE_LAST_IMM,
					OP_WRITE_ONLY_IMM },
	};
	const enum request request = step->a % REQUESTS;
	const struct remote_range range = range_of_key(step->b % KEYS);
	const uint32_t length = step->y % 4096;
	/* An odd offset has the range end so far from the key's end, where a slip would show. */
	const int offset = (int16_t)step->x >> 1;
	const struct packet packet = {
		.psn = script.next_psn,
		.va = range.va + offset + (step->x & 1 ? (uint64_t)range.length - length : 0),
		.rkey = range.rkey,
		.invalidate = range.rkey,
		.dma_length = length,
	};

	script.next_psn += request < RTE_DIM(messages)
				   ? add_message(packet, length, messages[request])
				   : add_single(packet, request, step->c);
}

void
script_add_answers(const struct packet *heard)
{
	static const uint8_t responses[] = { OP_RESPONSE_FIRST, OP_RESPONSE_MIDDLE,
					     OP_RESPONSE_LAST, OP_RESPONSE_ONLY };
	const uint8_t operation = heard->opcode & ~VIA_MASK;
	const bool is_atomic = operation == OP_COMPARE_SWAP || operation == OP_FETCH_ADD;
	const struct packet answer = { .opcode = is_atomic ? OP_ATOMIC_ACK : OP_ACK,
				       .psn = heard->psn,
				       .syndrome = ACK_PLAIN,
				       .msn = script.msn + 1 };

	if (heard->opcode == OP_CNP ||
	    (operation >= OP_RESPONSE_FIRST && operation <= OP_ATOMIC_ACK))
		return;
	if (operation == OP_READ)
		add_message(answer, heard->dma_length, responses);
	else if (operation == OP_FLUSH || operation == OP_ATOMIC_WRITE)
		add_message(answer, 0, responses);
	else if (is_atomic || heard->ack_req)
		add(answer);
	else
		return;
	script.msn++;
}

void
script_change(const struct step *step)
{
	struct packet *packet = &script.pending[script.count ? step->b % script.count : 0];
	const uint32_t value = (uint32_t)step->x << 16 | step->y;

	switch (step->a % FIELDS) {
	case FIELD_OPCODE:
		packet->opcode = step->y ^ script.via;
		break;
	case FIELD_PSN:
		packet->psn += ((uint32_t)step->x << 16) + (int16_t)step->y;
		break;
	case FIELD_VA:
		packet->va += ((uint64_t)step->x << 48) + (int16_t)step->y;
		break;
	case FIELD_KEY:
		packet->invalidate = packet->rkey = range_of_key(step->y % KEYS).rkey ^ step->x;
		break;
	case FIELD_DMA_LENGTH:
		packet->dma_length = value;
		break;
	case FIELD_LENGTH:
		packet->length = step->y % LONGEST_PAYLOAD;
		break;
	case FIELD_SYNDROME:
		packet->syndrome = step->y;
		break;
	case FIELD_MSN:
		packet->msn = value;
		break;
	case FIELD_ACK_REQUEST:
		packet->ack_req = !packet->ack_req;
		packet->solicited = step->y & 1;
		break;
	default:
		packet->dest_qp = script.other_qpn ^ value;
	}
}

bool
script_take(unsigned int place, bool keeps_it, struct packet *packet)
{
	if (!script.count)
		return false;
	place %= script.count;
	*packet = script.pending[place];
	if (!keeps_it)
		memmove(&script.pending[place], &script.pending[place + 1],
			(--script.count - place) * sizeof(*packet));
	return true;
}
