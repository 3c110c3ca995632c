/* SPDX-License-Identifier: BSD-3-Clause */
/* A fast region's T10-DIF: where its blocks lie, what their tuples hold, and what has failed. */
#ifndef UROCE_MEMORY_DIF_H
#define UROCE_MEMORY_DIF_H

#include "base/counters.h"

#include <rte_byteorder.h>
#include <stdbool.h>
#include <stddef.h>
#include <uroce/dif.h>
#include <uroce/post.h>

enum {
	/* A QP leaves one open between two packets of a message. */
	DIF_OPEN_BLOCKS = 32
};

struct dif_tuple {
	rte_be16_t guard;
	rte_be16_t app_tag;
	rte_be32_t ref_tag;
};

struct dif_block {
	uint64_t index;
	uint64_t wire_offset;
	uint64_t memory_offset;
	uint32_t data_size;
	uint32_t wire_size;
	uint32_t memory_size;
};

/* A block of which only the start has come in. */
struct dif_open {
	uint64_t index;
	struct dif_tuple tuple; /* as much of it as has come */
	uint32_t filled;	/* bytes of the wire layout */
	bool is_reported;
};

/* The pipeline's. */
struct dif {
	struct uroce_dif settings;
	uint32_t key;
	uint32_t open_count;
	uint64_t data_length; /* without tuples */
	struct counters *counters;
	struct uroce_mr_status status;
	struct dif_open open[DIF_OPEN_BLOCKS]; /* the longest untouched comes first */
};

/* NULL if there are none, or the program was built before the field was there. */
static inline const struct uroce_dif *
dif_settings_of(const struct uroce_fast_reg *attr)
{
	return attr->size >= offsetof(struct uroce_fast_reg, dif) + sizeof(attr->dif) ? attr->dif
										      : NULL;
}

/* Returns 0, or -EINVAL with the reason recorded. */
int dif_check_settings(const struct uroce_dif *settings, uint64_t memory_length, uint32_t access);
uint64_t dif_wire_length(const struct uroce_dif *settings, uint64_t memory_length);

/* Ends the last registration, and keeps its failure. */
void dif_end(struct dif *dif);
void dif_begin(struct dif *dif, const struct uroce_dif *settings, uint64_t memory_length,
	       uint32_t key, struct counters *counters);
struct uroce_mr_status dif_take_status(struct dif *dif);

struct dif_block dif_block_at(const struct dif *dif, uint64_t wire_offset);
struct dif_tuple dif_make_tuple(const struct dif *dif, uint64_t index, uint16_t guard);
void dif_verify(struct dif *dif, uint64_t index, uint16_t guard, struct dif_tuple tuple);

/*
 * Takes the block's record, for bytes that come in from `start` on. Returns false, and notes the
 * failure, unless they begin the block or follow the last ones.
 */
bool dif_resume(struct dif *dif, uint64_t index, uint32_t start, struct dif_tuple *tuple);
/* Keeps a record of the block until more of it comes. */
void dif_suspend(struct dif *dif, uint64_t index, uint32_t filled, struct dif_tuple tuple);

#endif
