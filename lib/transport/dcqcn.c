/* SPDX-License-Identifier: BSD-3-Clause */
/* test/sim/network/incast_test.c shows what these constants achieve. */
#include "transport/dcqcn.h"

#include <rte_common.h>

enum {
	ONE = 1 << 15,
	GAIN_SHIFT = 4,
	/* After so many, alpha has all but gone. */
	MOST_PERIODS = 64,
	RAISE_NS = 300000,
	/* The target rises by this share of the full rate, and doubles that step in a long calm. */
	STEP_SHIFT = 10,
	STEADY_RAISES = 4,
	/* Cuts by nearly half leave QPs far apart and too slow. An equal gift mends both. */
	GIFT_SHIFT = 6,
	LEAST_KBPS = 10000,
	/* Cuts in a row keep the target, as their last ones tend to be too many. */
	MOST_TARGET_PER_RATE = 2,
};

static void
raise_rate(struct dcqcn *dcqcn)
{
	const uint64_t step = (dcqcn->full_kbps >> STEP_SHIFT) + 1;
	const int doublings = RTE_MAX(dcqcn->raises - STEADY_RAISES, 0);
	const uint64_t gift =
		!dcqcn->raises && dcqcn->calm < ONE / 2 ? dcqcn->full_kbps >> GIFT_SHIFT : 0;

	dcqcn->raises++;
	dcqcn->target_kbps = RTE_MIN(dcqcn->target_kbps + (step << doublings) + gift,
				     (uint64_t)dcqcn->full_kbps);
	dcqcn->rate_kbps += (dcqcn->target_kbps - dcqcn->rate_kbps + 1) / 2;
	if (dcqcn->full_kbps - dcqcn->rate_kbps < step)
		dcqcn->rate_kbps = 0;
}

void
dcqcn_advance(struct dcqcn *dcqcn, uint64_t now_ns)
{
	while (dcqcn->rate_kbps && now_ns - dcqcn->raised_ns >= RAISE_NS) {
		dcqcn->raised_ns += RAISE_NS;
		raise_rate(dcqcn);
	}
}

void
dcqcn_start(struct dcqcn *dcqcn, uint32_t rate_kbps, uint32_t full_kbps)
{
	dcqcn->rate_kbps = dcqcn->target_kbps = RTE_MAX(rate_kbps, (uint32_t)LEAST_KBPS);
	dcqcn->full_kbps = RTE_MAX(full_kbps, dcqcn->rate_kbps);
}

static void
update_calm(struct dcqcn *dcqcn, uint64_t now_ns)
{
	const uint64_t periods = dcqcn->cut_ns ? (now_ns - dcqcn->cut_ns) / DCQCN_PERIOD_NS : 0;

	for (uint64_t i = 1; i < RTE_MIN(periods, (uint64_t)MOST_PERIODS); i++)
		dcqcn->calm += (ONE - dcqcn->calm) >> GAIN_SHIFT;
	dcqcn->calm -= dcqcn->calm >> GAIN_SHIFT;
}

void
dcqcn_cut(struct dcqcn *dcqcn, uint64_t now_ns)
{
	const uint64_t rate = dcqcn->rate_kbps;

	update_calm(dcqcn, now_ns);
	dcqcn->rate_kbps = RTE_MAX(rate * (ONE + dcqcn->calm) / ONE / 2, (uint64_t)LEAST_KBPS);
	dcqcn->target_kbps = dcqcn->raises
				     ? rate
				     : RTE_MIN((uint64_t)dcqcn->target_kbps,
					       (uint64_t)dcqcn->rate_kbps * MOST_TARGET_PER_RATE);
	dcqcn->raises = 0;
	dcqcn->cut_ns = dcqcn->raised_ns = now_ns;
}
