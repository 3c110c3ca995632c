/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps a pipeline just ahead of its wire. What waits in the link's ring can be neither overtaken
 * nor taken back, so packets wait in their QPs instead.
 */
#ifndef UROCE_PIPELINE_SHAPER_H
#define UROCE_PIPELINE_SHAPER_H

#include <rte_common.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	LEAST_LEAD_NS = 2000,
	MOST_LEAD_NS = 512000,
	LEAD_DECAY_SHIFT = 6,
	SHAPER_SCALE_SHIFT = 24,
};

struct shaper {
	uint64_t ns_per_byte; /* scaled; 0 if the link has no speed */
	uint64_t free_ns;     /* when the wire will have sent all that it was given */
	uint32_t lead_ns;
	bool has_held_back; /* QPs were left waiting by the last round that sent */
};

static inline struct shaper
shaper_for(uint64_t bits_per_s)
{
	return (struct shaper){
		.ns_per_byte =
			bits_per_s ? (UINT64_C(8000000000) << SHAPER_SCALE_SHIFT) / bits_per_s : 0,
		.lead_ns = LEAST_LEAD_NS,
	};
}

/* When there is room again; 0 on a link without a speed. */
static inline uint64_t
shaper_due_ns(const struct shaper *shaper)
{
	return shaper->free_ns - RTE_MIN(shaper->free_ns, (uint64_t)shaper->lead_ns / 2);
}

/* Returns the bytes that this round may send. The lead grows if rounds are too rare for it. */
static inline uint64_t
shaper_open(struct shaper *shaper, uint64_t now_ns)
{
	if (shaper->has_held_back && shaper->free_ns < now_ns)
		shaper->lead_ns = RTE_MIN(2 * shaper->lead_ns, (uint32_t)MOST_LEAD_NS);
	else
		shaper->lead_ns -= (shaper->lead_ns - LEAST_LEAD_NS) >> LEAD_DECAY_SHIFT;
	shaper->free_ns = RTE_MAX(shaper->free_ns, now_ns);
	return ((now_ns + shaper->lead_ns - shaper->free_ns) << SHAPER_SCALE_SHIFT) /
		       shaper->ns_per_byte +
	       1;
}

static inline void
shaper_close(struct shaper *shaper, uint64_t bytes, bool has_held_back)
{
	shaper->free_ns += bytes * shaper->ns_per_byte >> SHAPER_SCALE_SHIFT;
	shaper->has_held_back = has_held_back;
}

#endif
