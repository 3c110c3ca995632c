/* SPDX-License-Identifier: BSD-3-Clause */
#include "histogram.h"

#include <math.h>
#include <sys/param.h>

static unsigned int
bucket_of(uint64_t sample)
{
	unsigned int top_bit = 63 - (unsigned int)__builtin_clzll(sample | 1U << HISTOGRAM_BITS);
	unsigned int shift = top_bit - HISTOGRAM_BITS;

	return (shift << HISTOGRAM_BITS) + (unsigned int)(sample >> shift);
}

static uint64_t
bucket_floor(unsigned int bucket)
{
	unsigned int shift = MAX(bucket >> HISTOGRAM_BITS, 1) - 1;

	return (uint64_t)(bucket - (shift << HISTOGRAM_BITS)) << shift;
}

void
histogram_add(struct histogram *histogram, uint64_t sample_ns)
{
	histogram->min_ns = histogram->count ? MIN(histogram->min_ns, sample_ns) : sample_ns;
	histogram->max_ns = MAX(histogram->max_ns, sample_ns);
	histogram->count++;
	histogram->sum_ns += sample_ns;
	histogram->sum_of_squares += (double)sample_ns * (double)sample_ns;
	histogram->buckets[bucket_of(sample_ns)]++;
}

double
histogram_mean_ns(const struct histogram *histogram)
{
	return histogram->count ? (double)histogram->sum_ns / (double)histogram->count : 0;
}

double
histogram_deviation_ns(const struct histogram *histogram)
{
	double mean = histogram_mean_ns(histogram);

	if (!histogram->count)
		return 0;
	return sqrt(fmax(histogram->sum_of_squares / (double)histogram->count - mean * mean, 0));
}

double
histogram_percentile_ns(const struct histogram *histogram, unsigned int per_mille)
{
	uint64_t rank = howmany(histogram->count * per_mille, 1000);
	unsigned int bucket = 0;

	for (uint64_t seen = histogram->buckets[0]; seen < rank; seen += histogram->buckets[bucket])
		bucket++;
	return (double)MAX(bucket_floor(bucket), histogram->min_ns);
}
