/* SPDX-License-Identifier: BSD-3-Clause */
/* The rate that congestion notifications leave a QP. It has no timer, and catches up when asked. */
#ifndef UROCE_TRANSPORT_DCQCN_H
#define UROCE_TRANSPORT_DCQCN_H

#include <stdint.h>

/* All zeros is a QP that has had no notification. */
struct dcqcn {
	uint32_t rate_kbps; /* 0: it has recovered */
	uint32_t target_kbps;
	uint32_t full_kbps; /* at which it counts as recovered */
	uint16_t calm;	    /* 1 - alpha: the share of recent periods without a cut, of 2^15 */
	uint8_t raises;	    /* since the last cut */
	uint64_t cut_ns;
	uint64_t raised_ns;
};

/* Makes the raises that are due. */
void dcqcn_advance(struct dcqcn *dcqcn, uint64_t now_ns);
/* For one that has recovered, before the next cut. */
void dcqcn_start(struct dcqcn *dcqcn, uint32_t rate_kbps, uint32_t full_kbps);
void dcqcn_cut(struct dcqcn *dcqcn, uint64_t now_ns);

enum {
	/* Notifications within this of a cut tell of the same queue. */
	DCQCN_PERIOD_NS = 50000
};

#endif
