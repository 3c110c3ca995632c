/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The packets that a correct peer would send next: its own requests, and the answers that it owes.
 * An input says which of them go, in which order, and with what changed.
 */
#ifndef TEST_FUZZ_SCRIPT_H
#define TEST_FUZZ_SCRIPT_H

#include "rig.h"

enum request {
	REQUEST_SEND,
	REQUEST_SEND_IMM,
	REQUEST_SEND_INV,
	REQUEST_WRITE,
	REQUEST_WRITE_IMM,
	REQUEST_READ,
	REQUEST_COMPARE_SWAP,
	REQUEST_FETCH_ADD,
	REQUEST_ATOMIC_WRITE,
	REQUEST_FLUSH,
	REQUEST_CNP,
	REQUESTS,
};

enum field {
	FIELD_OPCODE,
	FIELD_PSN, /* this and the next move by a signed amount */
	FIELD_VA,
	FIELD_KEY,
	FIELD_DMA_LENGTH,
	FIELD_LENGTH,
	FIELD_SYNDROME,
	FIELD_MSN,
	FIELD_ACK_REQUEST,
	FIELD_QP,
	FIELDS,
};

/* Forgets what is pending, and goes on from the PSN that the node's QP expects. */
void script_begin(struct node *node, uint32_t other_qpn);

/* `a` is an enum request, `b` an enum key, `x` the offset from its start or end, `y` the length. */
void script_add_request(const struct step *step);
/* For a packet that the node has sent. */
void script_add_answers(const struct packet *heard);

/* `a` is an enum field, `b` the place among the pending, and `x` and `y` the value. */
void script_change(const struct step *step);

/* Returns false if none is pending. */
bool script_take(unsigned int place, bool keeps_it, struct packet *packet);

#endif
