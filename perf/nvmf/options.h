/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line. */
#ifndef LOAD_OPTIONS_H
#define LOAD_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

struct workload {
	const char *name;
	bool writes, is_random;
};

struct options {
	struct workload workload;
	const char *spec;
	struct sockaddr_storage target;
	const char *nqn, *host_nqn;
	uint32_t nsid;
	uint32_t size;
	uint16_t depth;
	/* 0 for as many commands as cover the span once. */
	uint64_t duration_ns;
	/* 0 for the whole namespace. */
	uint64_t span;
	uint64_t seed;
	bool fills, verifies, prints_json;
};

/* Exits if it is wrong, or asks for help. */
struct options options_parse(int argc, char **argv);

#endif
