/* SPDX-License-Identifier: BSD-3-Clause */
/* The scatter/gather cursor. Each step checks its key anew, since keys can be revoked. */
#ifndef UROCE_MEMORY_SG_H
#define UROCE_MEMORY_SG_H

#include "memory/touch.h"

#include <uroce/post.h>

struct sg_cursor {
	const struct key_scope *scope;
	const struct uroce_sge *sge; /* after a refusal, the one refused */
	uint32_t offset;	     /* from the start of `sge`; may lie in a later one */
	uint32_t access;
	enum key_verdict verdict;
};

/* The caller sees to it that the list is as long as all that it asks of the cursor. */
static inline struct sg_cursor
sg_start(const struct key_scope *scope, const struct uroce_sge *list, uint32_t offset,
	 uint32_t access)
{
	return (struct sg_cursor){ scope, list, offset, access, KEY_GRANTED };
}

/*
 * sg_next() refuses a region with T10-DIF, so that plain ones pay nothing for it. These take over
 * from a refusal, for the rest of the bytes, and leave their verdict in the cursor. It goes by
 * value so that the callers' can stay in registers.
 */
struct sg_cursor sg_dif_check(struct sg_cursor cursor, uint32_t length);
struct sg_cursor sg_dif_gather(struct sg_cursor cursor, uint8_t *to, uint32_t length);
struct sg_cursor sg_dif_scatter(struct sg_cursor cursor, const uint8_t *from, uint32_t length);

static inline bool
sg_adopt(struct sg_cursor *cursor, struct sg_cursor moved)
{
	*cursor = moved;
	return moved.verdict == KEY_GRANTED;
}

/* For the outcome of a touch. */
static inline bool
sg_note(struct sg_cursor *cursor, enum key_verdict verdict)
{
	if (likely(verdict == KEY_GRANTED))
		return true;
	cursor->verdict = verdict;
	return false;
}

/* Steps over the next 1 to `max` bytes. */
static inline bool
sg_next(struct sg_cursor *cursor, uint32_t max, struct span *span)
{
	while (cursor->offset >= cursor->sge->length)
		cursor->offset -= cursor->sge++->length;

	const struct uroce_sge *sge = cursor->sge;
	const uint32_t length = RTE_MIN(max, sge->length - cursor->offset);

	cursor->verdict = key_check(cursor->scope, sge->lkey, sge->addr + cursor->offset, length,
				    cursor->access, span);
	if (unlikely(cursor->verdict != KEY_GRANTED))
		return false;
	cursor->offset += span->length;
	return true;
}

/* Undoes the last sg_next(), whether it was refused or not. */
static inline struct sg_cursor
sg_before(struct sg_cursor cursor, const struct span *span)
{
	if (cursor.verdict == KEY_GRANTED)
		cursor.offset -= span->length;
	return cursor;
}

/* Steps over `length` bytes without touching them. */
static inline bool
sg_check(struct sg_cursor *cursor, uint32_t length)
{
	for (struct span span; length; length -= span.length)
		if (!sg_next(cursor, length, &span))
			return sg_adopt(cursor, sg_dif_check(*cursor, length));
	return true;
}

/* The same, but stays where it is unless it is refused. */
static inline bool
sg_peek(struct sg_cursor *cursor, uint32_t length)
{
	const struct sg_cursor start = *cursor;

	if (!sg_check(cursor, length))
		return false;
	*cursor = start;
	return true;
}

static inline bool
sg_gather(struct sg_cursor *cursor, uint8_t *to, uint32_t length)
{
	for (struct span span; length; to += span.length, length -= span.length) {
		if (!sg_next(cursor, length, &span))
			return sg_adopt(cursor, sg_dif_gather(*cursor, to, length));
		if (!sg_note(cursor, touch_fetch(&span, to)))
			return false;
	}
	return true;
}

/* A refused key stores nothing. Memory that has gone shows only when its turn comes. */
static inline bool
sg_scatter(struct sg_cursor *cursor, const uint8_t *from, uint32_t length)
{
	struct span span;

	for (bool is_first = true; length; is_first = false) {
		if (!sg_next(cursor, length, &span))
			return sg_adopt(cursor, sg_dif_scatter(*cursor, from, length));
		length -= span.length;
		if ((is_first && length && !sg_peek(cursor, length)) ||
		    !sg_note(cursor, touch_store(&span, from)))
			return false;
		from += span.length;
	}
	return true;
}

#endif
