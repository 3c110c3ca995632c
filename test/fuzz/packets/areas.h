/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The node's memory. A byte is open only while a key or a posted request covers it. All others hold
 * SECRET and are poisoned for ASan, though they lie in a registered region.
 */
#ifndef TEST_FUZZ_AREAS_H
#define TEST_FUZZ_AREAS_H

#include "fixture/keys.h"

enum {
	SECRET = 0xef, /* in no byte of the pattern */
	AREA_ROOM = 3000,
	BUFFERS = 12,
};

/* Each has an area of its own. */
enum key {
	KEY_FOR_ALL,
	KEY_TO_READ,
	KEY_TO_WRITE,
	KEY_WINDOW_1,
	KEY_WINDOW_2,
	KEY_FAST,
	KEY_FAST_DIF,
	/* These are real keys, whose areas stay closed to the QP. */
	KEY_LOCAL,
	KEY_OF_OTHER_PD,
	KEY_OF_OTHER_QP,
	KEYS,
};

struct remote_range {
	uint64_t va;
	uint32_t rkey, length;
};

/* `other_qp` is connected, in the node's PD, and completes on the node's CQ as its own QP does. */
void areas_open(struct node *node, struct uroce_qp *other_qp, enum uroce_dif_layout layout);
/* Checks that what was closed or read-only is unchanged. Call it once the world is closed. */
void areas_close(void);

struct remote_range range_of_key(enum key key);
void revoke_key(enum key key);
/* A completion has said that the peer has invalidated this one. */
void note_invalidation(uint32_t rkey);

/* For a request. It holds the pattern if the request sends from it, and else stays SECRET. */
struct uroce_sge buffer_open(unsigned int number, uint32_t length, bool is_source);
void buffer_close(unsigned int number);

/* Whether the bytes have so many SECRETs in a row. */
bool has_secrets(const void *bytes, size_t length, size_t count);

#endif
