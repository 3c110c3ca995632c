/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeping the I/O queue full. */
#ifndef LOAD_LOAD_H
#define LOAD_LOAD_H

#include "controller.h"

struct tally {
	uint64_t commands;
	uint64_t elapsed_ns;
};

/*
 * Runs the workload of `options`, whose span is a multiple of its size and not 0. An error or wrong
 * data ends the process.
 */
struct tally load_run(struct controller *controller, const struct options *options);

#endif
