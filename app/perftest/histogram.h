/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Latency samples in constant memory, however long a test runs. Percentiles are exact below 2048 ns
 * and within 0.1% above; the other figures are exact.
 */
#ifndef PERFTEST_HISTOGRAM_H
#define PERFTEST_HISTOGRAM_H

#include <stdint.h>

/* Each power of two is split into 2^10 buckets. */
#define HISTOGRAM_BITS 10
#define HISTOGRAM_BUCKETS ((64 - HISTOGRAM_BITS + 1) << HISTOGRAM_BITS)

/* All zeros is empty. */
struct histogram {
	uint64_t count;
	uint64_t min_ns;
	uint64_t max_ns;
	uint64_t sum_ns;
	double sum_of_squares;
	uint64_t buckets[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *histogram, uint64_t sample_ns);

/* All three are 0 for an empty histogram. */
double histogram_mean_ns(const struct histogram *histogram);
double histogram_deviation_ns(const struct histogram *histogram);
/* The smallest sample that `per_mille` of them do not exceed. */
double histogram_percentile_ns(const struct histogram *histogram, unsigned int per_mille);

#endif
