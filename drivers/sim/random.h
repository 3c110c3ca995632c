/* SPDX-License-Identifier: BSD-3-Clause */
/* Repeatable random numbers (SplitMix64), so that a seed replays a run. */
#ifndef UROCE_SIM_RANDOM_H
#define UROCE_SIM_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

struct sim_random {
	uint64_t state;
};

static inline uint64_t
sim_random_next(struct sim_random *random)
{
	uint64_t bits = random->state += 0x9e3779b97f4a7c15;

	bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
	return bits ^ (bits >> 31);
}

/* Both ends are included. */
static inline uint32_t
sim_random_between(struct sim_random *random, uint32_t low, uint32_t high)
{
	return low + (uint32_t)(sim_random_next(random) % ((uint64_t)high - low + 1));
}

static inline bool
sim_random_chance(struct sim_random *random, double probability)
{
	return (double)(sim_random_next(random) >> 11) * 0x1p-53 < probability;
}

#endif
