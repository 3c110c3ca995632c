/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The cursor's way through regions with T10-DIF. Guards are computed from memory, a whole block at
 * a time, so sending keeps no state and any packet can be built again.
 */
#include "memory/sg.h"

#include <rte_debug.h>

/* A range of the wire layout, whose blocks have been seen to be there in memory. */
struct passage {
	struct sg_cursor *cursor; /* takes the verdict of a touch that fails */
	const struct grant *grant;
	struct dif *dif;
	uint64_t offset;
	uint32_t length;
	bool ends_entry;
};

/* The bytes of one block that a passage covers. */
struct part {
	struct dif_block block;
	uint32_t start;
	uint32_t data_length;
	uint32_t tuple_start;
	uint32_t tuple_length;
	bool ends_block;
};

static struct span
memory_at(const struct passage *passage, uint64_t offset, uint32_t length)
{
	struct span span;
	const enum key_verdict verdict =
		key_follow_pieces(passage->cursor->scope, passage->grant, offset, length,
				  passage->cursor->access, &span);

	RTE_VERIFY(verdict == KEY_GRANTED);
	return span;
}

static void
load(const struct passage *passage, uint64_t offset, uint8_t *to, uint32_t length)
{
	for (uint32_t done = 0; done < length;) {
		const struct span span = memory_at(passage, offset + done, length - done);

		sg_note(passage->cursor, touch_fetch(&span, to + done));
		done += span.length;
	}
}

static void
store(const struct passage *passage, uint64_t offset, const uint8_t *from, uint32_t length)
{
	for (uint32_t done = 0; done < length;) {
		const struct span span = memory_at(passage, offset + done, length - done);

		sg_note(passage->cursor, touch_store(&span, from + done));
		done += span.length;
	}
}

static uint16_t
guard_of(const struct passage *passage, const struct dif_block *block)
{
	uint16_t guard = passage->dif->settings.guard_seed;

	for (uint32_t done = 0; done < block->data_size;) {
		const struct span span =
			memory_at(passage, block->memory_offset + done, block->data_size - done);

		sg_note(passage->cursor, touch_crc16(&span, &guard));
		done += span.length;
	}
	return guard;
}

/* Takes it off the passage's front. */
static struct part
next_part(struct passage *passage)
{
	const struct dif_block block = dif_block_at(passage->dif, passage->offset);
	const uint32_t start = passage->offset - block.wire_offset;
	const uint32_t length = RTE_MIN(passage->length, block.wire_size - start);
	const uint32_t data_start = RTE_MIN(start, block.data_size);
	const uint32_t data_length = RTE_MIN(length, block.data_size - data_start);

	passage->offset += length;
	passage->length -= length;
	return (struct part){
		.block = block,
		.start = start,
		.data_length = data_length,
		.tuple_start = start - data_start,
		.tuple_length = length - data_length,
		.ends_block = start + length == block.wire_size,
	};
}

/* A block in memory is verified, all of it, as the last byte that the entry takes from it leaves.
 */
static void
send_part(const struct passage *passage, const struct part *part, uint8_t *to)
{
	const struct dif_block *block = &part->block;
	struct dif_tuple tuple = { 0 };

	load(passage, block->memory_offset + part->start, to, part->data_length);
	if (passage->dif->settings.layout & UROCE_DIF_IN_MEMORY) {
		load(passage, block->memory_offset + block->data_size, (uint8_t *)&tuple,
		     sizeof(tuple));
		if (part->ends_block || passage->ends_entry)
			dif_verify(passage->dif, block->index, guard_of(passage, block), tuple);
	} else if (part->tuple_length) {
		tuple = dif_make_tuple(passage->dif, block->index, guard_of(passage, block));
	}
	memcpy(to + part->data_length, (uint8_t *)&tuple + part->tuple_start, part->tuple_length);
}

static void
finish_block(const struct passage *passage, const struct dif_block *block, struct dif_tuple tuple)
{
	const uint16_t guard = guard_of(passage, block);

	if (passage->dif->settings.layout & UROCE_DIF_ON_WIRE) {
		dif_verify(passage->dif, block->index, guard, tuple);
		return;
	}
	tuple = dif_make_tuple(passage->dif, block->index, guard);
	store(passage, block->memory_offset + block->data_size, (uint8_t *)&tuple, sizeof(tuple));
}

static void
receive_part(const struct passage *passage, const struct part *part, const uint8_t *from)
{
	const struct dif_block *block = &part->block;
	const uint32_t length = part->data_length + part->tuple_length;
	const bool keeps_tuple = passage->dif->settings.layout & UROCE_DIF_IN_MEMORY;
	struct dif_tuple tuple = { 0 };

	store(passage, block->memory_offset + part->start, from,
	      keeps_tuple ? length : part->data_length);
	if (!dif_resume(passage->dif, block->index, part->start, &tuple))
		return;
	memcpy((uint8_t *)&tuple + part->tuple_start, from + part->data_length, part->tuple_length);
	if (part->ends_block)
		finish_block(passage, block, tuple);
	else
		dif_suspend(passage->dif, block->index, part->start + length, tuple);
}

static enum key_verdict
check_blocks(const struct passage *passage)
{
	const struct dif_block last =
		dif_block_at(passage->dif, passage->offset + passage->length - 1);
	const uint64_t end = last.memory_offset + last.memory_size;
	uint64_t offset = dif_block_at(passage->dif, passage->offset).memory_offset;

	for (struct span span; offset < end; offset += span.length) {
		const enum key_verdict verdict =
			key_follow_pieces(passage->cursor->scope, passage->grant, offset,
					  RTE_MIN(end - offset, (uint64_t)UINT32_MAX),
					  passage->cursor->access, &span);

		if (verdict != KEY_GRANTED)
			return verdict;
	}
	return KEY_GRANTED;
}

/* Makes the step that sg_next() has just refused, if T10-DIF was all that stood in its way. */
static bool
enter(struct sg_cursor *cursor, uint32_t max, struct passage *passage)
{
	if (cursor->verdict != KEY_HAS_DIF)
		return false;

	const struct uroce_sge *sge = cursor->sge;
	struct grant *grant = key_owner(cursor->scope->keys, sge->lkey);
	const uint32_t rest = sge->length - cursor->offset;

	*passage = (struct passage){
		.cursor = cursor,
		.grant = grant,
		.dif = grant_dif(grant),
		.offset = sge->addr + cursor->offset - grant->iova,
		.length = RTE_MIN(max, rest),
		.ends_entry = rest <= max,
	};
	cursor->verdict = check_blocks(passage);
	if (cursor->verdict != KEY_GRANTED)
		return false;
	cursor->offset += passage->length;
	return true;
}

struct sg_cursor
sg_dif_check(struct sg_cursor cursor, uint32_t length)
{
	struct passage passage;
	struct span span;

	while (length) {
		if (sg_next(&cursor, length, &span))
			length -= span.length;
		else if (enter(&cursor, length, &passage))
			length -= passage.length;
		else
			break;
	}
	return cursor;
}

static void
send_passage(struct passage passage, uint8_t *to)
{
	while (passage.length && !passage.cursor->verdict) {
		const struct part part = next_part(&passage);

		send_part(&passage, &part, to);
		to += part.data_length + part.tuple_length;
	}
}

struct sg_cursor
sg_dif_gather(struct sg_cursor cursor, uint8_t *to, uint32_t length)
{
	struct passage passage;
	struct span span;

	for (uint32_t done = 0; done < length;) {
		if (sg_next(&cursor, length - done, &span)) {
			sg_note(&cursor, touch_fetch(&span, to + done));
			done += span.length;
		} else if (enter(&cursor, length - done, &passage)) {
			send_passage(passage, to + done);
			done += passage.length;
		}
		if (cursor.verdict)
			break;
	}
	return cursor;
}

static void
receive_passage(struct passage passage, const uint8_t *from)
{
	while (passage.length && !passage.cursor->verdict) {
		const struct part part = next_part(&passage);

		receive_part(&passage, &part, from);
		from += part.data_length + part.tuple_length;
	}
}

struct sg_cursor
sg_dif_scatter(struct sg_cursor cursor, const uint8_t *from, uint32_t length)
{
	const struct sg_cursor end = sg_dif_check(cursor, length);
	struct passage passage;
	struct span span;

	if (end.verdict != KEY_GRANTED)
		return end;
	for (uint32_t done = 0; done < length;) {
		if (sg_next(&cursor, length - done, &span)) {
			sg_note(&cursor, touch_store(&span, from + done));
			done += span.length;
		} else {
			const bool has_entered = enter(&cursor, length - done, &passage);

			RTE_VERIFY(has_entered);
			receive_passage(passage, from + done);
			done += passage.length;
		}
		if (cursor.verdict)
			return cursor;
	}
	return end;
}
