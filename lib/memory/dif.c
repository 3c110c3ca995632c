/* SPDX-License-Identifier: BSD-3-Clause */
#include "memory/dif.h"

#include "base/error.h"

#include <inttypes.h>
#include <rte_common.h>
#include <string.h>
#include <uroce/memory.h>

enum {
	ESCAPES = UROCE_DIF_ESCAPE_APP | UROCE_DIF_ESCAPE_APP_REF,
	KNOWN_FLAGS = UROCE_DIF_COUNT_REF_TAG | UROCE_DIF_SKIP_GUARD | UROCE_DIF_SKIP_APP_TAG |
		      UROCE_DIF_SKIP_REF_TAG | ESCAPES,
};

static uint32_t
tuple_size(const struct uroce_dif *settings, enum uroce_dif_layout side)
{
	return settings->layout & side ? UROCE_DIF_TUPLE_SIZE : 0;
}

static uint32_t
stride(const struct uroce_dif *settings, enum uroce_dif_layout side)
{
	return settings->block_size + tuple_size(settings, side);
}

static int
check_fields(const struct uroce_dif *settings)
{
	if (settings->layout < UROCE_DIF_ON_WIRE || settings->layout > UROCE_DIF_BOTH)
		return error_set(EINVAL,
				 "the T10-DIF layout is %u; give UROCE_DIF_ON_WIRE, "
				 "UROCE_DIF_IN_MEMORY or UROCE_DIF_BOTH",
				 settings->layout);
	if (settings->block_size != 512 && settings->block_size != 4096)
		return error_set(EINVAL, "block_size is %u; give 512 or 4096, without the tuple",
				 settings->block_size);
	if (settings->flags & ~KNOWN_FLAGS)
		return error_set(EINVAL, "the T10-DIF flags %#x are unknown",
				 settings->flags & ~KNOWN_FLAGS);
	if ((settings->flags & ESCAPES) == ESCAPES)
		return error_set(EINVAL, "both escapes are set; give UROCE_DIF_ESCAPE_APP for type "
					 "1 or 2, or UROCE_DIF_ESCAPE_APP_REF for type 3");
	if (settings->app_tag_mask > UINT16_MAX)
		return error_set(EINVAL, "app_tag_mask is %#x; the tag has only 16 bits",
				 settings->app_tag_mask);
	if (!settings->app_tag_mask && !(settings->flags & UROCE_DIF_SKIP_APP_TAG))
		return error_set(EINVAL, "app_tag_mask is 0, which verifies nothing; give 0xffff, "
					 "or set UROCE_DIF_SKIP_APP_TAG");
	return 0;
}

int
dif_check_settings(const struct uroce_dif *settings, uint64_t memory_length, uint32_t access)
{
	if (check_fields(settings))
		return -EINVAL;
	if (access & UROCE_ACCESS_REMOTE_ATOMIC)
		return error_set(EINVAL, "an atomic would leave its block's guard wrong; drop "
					 "UROCE_ACCESS_REMOTE_ATOMIC from a region with T10-DIF");

	const uint32_t rest = memory_length % stride(settings, UROCE_DIF_IN_MEMORY);

	if (rest && rest <= tuple_size(settings, UROCE_DIF_IN_MEMORY))
		return error_set(EINVAL,
				 "the pages have %" PRIu64 " bytes, which leaves %u for the last "
				 "block; it needs some data and a tuple of 8",
				 memory_length, rest);
	return 0;
}

static uint64_t
count_blocks(const struct uroce_dif *settings, uint64_t memory_length)
{
	const uint32_t size = stride(settings, UROCE_DIF_IN_MEMORY);

	return (memory_length + size - 1) / size;
}

static uint64_t
data_length(const struct uroce_dif *settings, uint64_t memory_length)
{
	return memory_length -
	       count_blocks(settings, memory_length) * tuple_size(settings, UROCE_DIF_IN_MEMORY);
}

uint64_t
dif_wire_length(const struct uroce_dif *settings, uint64_t memory_length)
{
	return data_length(settings, memory_length) +
	       count_blocks(settings, memory_length) * tuple_size(settings, UROCE_DIF_ON_WIRE);
}

struct dif_block
dif_block_at(const struct dif *dif, uint64_t wire_offset)
{
	const struct uroce_dif *settings = &dif->settings;
	const uint64_t index = wire_offset / stride(settings, UROCE_DIF_ON_WIRE);
	const uint32_t size = RTE_MIN(dif->data_length - index * settings->block_size,
				      (uint64_t)settings->block_size);

	return (struct dif_block){
		.index = index,
		.wire_offset = index * stride(settings, UROCE_DIF_ON_WIRE),
		.memory_offset = index * stride(settings, UROCE_DIF_IN_MEMORY),
		.data_size = size,
		.wire_size = size + tuple_size(settings, UROCE_DIF_ON_WIRE),
		.memory_size = size + tuple_size(settings, UROCE_DIF_IN_MEMORY),
	};
}

static void
note_failure(struct dif *dif, uint64_t index, enum uroce_dif_failure failure, uint32_t expected,
	     uint32_t actual)
{
	struct uroce_mr_status *status = &dif->status;

	counter_bump(dif->counters, COUNTER_dif_failures);
	if (status->failure)
		return;
	status->failure = failure;
	status->block = index;
	status->offset = index * stride(&dif->settings, UROCE_DIF_ON_WIRE);
	status->expected = expected;
	status->actual = actual;
	status->key = dif->key;
}

static uint32_t
ref_tag_of(const struct uroce_dif *settings, uint64_t index)
{
	return settings->ref_tag + (settings->flags & UROCE_DIF_COUNT_REF_TAG ? index : 0);
}

struct dif_tuple
dif_make_tuple(const struct dif *dif, uint64_t index, uint16_t guard)
{
	return (struct dif_tuple){ rte_cpu_to_be_16(guard), rte_cpu_to_be_16(dif->settings.app_tag),
				   rte_cpu_to_be_32(ref_tag_of(&dif->settings, index)) };
}

static bool
escapes(unsigned int flags, struct dif_tuple tuple)
{
	return tuple.app_tag == UINT16_MAX &&
	       (flags & UROCE_DIF_ESCAPE_APP ||
		(flags & UROCE_DIF_ESCAPE_APP_REF && tuple.ref_tag == UINT32_MAX));
}

void
dif_verify(struct dif *dif, uint64_t index, uint16_t guard, struct dif_tuple tuple)
{
	const struct uroce_dif *settings = &dif->settings;
	const unsigned int flags = settings->flags;
	const uint16_t found_guard = rte_be_to_cpu_16(tuple.guard);
	const uint16_t app_tag = rte_be_to_cpu_16(tuple.app_tag);
	const uint32_t ref_tag = rte_be_to_cpu_32(tuple.ref_tag);

	if (escapes(flags, tuple))
		dif->status.has_escaped = true;
	else if (!(flags & UROCE_DIF_SKIP_GUARD) && found_guard != guard)
		note_failure(dif, index, UROCE_DIF_BAD_GUARD, guard, found_guard);
	else if (!(flags & UROCE_DIF_SKIP_APP_TAG) &&
		 (app_tag ^ settings->app_tag) & settings->app_tag_mask)
		note_failure(dif, index, UROCE_DIF_BAD_APP_TAG, settings->app_tag, app_tag);
	else if (!(flags & UROCE_DIF_SKIP_REF_TAG) && ref_tag != ref_tag_of(settings, index))
		note_failure(dif, index, UROCE_DIF_BAD_REF_TAG, ref_tag_of(settings, index),
			     ref_tag);
}

static void
report_open(struct dif *dif, struct dif_open *open)
{
	if (!open->is_reported)
		note_failure(dif, open->index, UROCE_DIF_INCOMPLETE, 0, 0);
	open->is_reported = true;
}

static void
report_all_open(struct dif *dif)
{
	for (uint32_t i = 0; i < dif->open_count; i++)
		report_open(dif, &dif->open[i]);
}

static void
forget_open(struct dif *dif, uint32_t slot)
{
	dif->open_count--;
	memmove(dif->open + slot, dif->open + slot + 1,
		(dif->open_count - slot) * sizeof(*dif->open));
}

bool
dif_resume(struct dif *dif, uint64_t index, uint32_t start, struct dif_tuple *tuple)
{
	uint32_t slot = 0, filled = 0;

	while (slot < dif->open_count && dif->open[slot].index != index)
		slot++;
	if (slot < dif->open_count) {
		filled = dif->open[slot].filled;
		*tuple = dif->open[slot].tuple;
		forget_open(dif, slot);
	}
	if (!start || start == filled)
		return true;
	note_failure(dif, index, UROCE_DIF_INCOMPLETE, 0, 0);
	return false;
}

void
dif_suspend(struct dif *dif, uint64_t index, uint32_t filled, struct dif_tuple tuple)
{
	if (dif->open_count == DIF_OPEN_BLOCKS) {
		report_open(dif, dif->open);
		forget_open(dif, 0);
	}
	dif->open[dif->open_count++] = (struct dif_open){ index, tuple, filled, false };
}

void
dif_end(struct dif *dif)
{
	report_all_open(dif);
	dif->open_count = 0;
}

void
dif_begin(struct dif *dif, const struct uroce_dif *settings, uint64_t memory_length, uint32_t key,
	  struct counters *counters)
{
	dif->settings = *settings;
	dif->key = key;
	dif->data_length = data_length(settings, memory_length);
	dif->counters = counters;
}

/* Open blocks stay open, so that asking in the middle of a transfer does it no harm. */
struct uroce_mr_status
dif_take_status(struct dif *dif)
{
	report_all_open(dif);

	const struct uroce_mr_status status = dif->status;

	dif->status = (struct uroce_mr_status){ 0 };
	return status;
}
