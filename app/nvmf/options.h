/* SPDX-License-Identifier: BSD-3-Clause */
/* The command line. */
#ifndef NVMF_OPTIONS_H
#define NVMF_OPTIONS_H

#include "bounds.h"
#include "nvme.h"

#include <stdbool.h>
#include <stdint.h>

/* Strings point into argv. */
struct options {
	const char *spec;
	const char *nqn;
	const char *serial; /* NULL unless given */
	uint16_t port;
	uint32_t block_shift;
	/* With none, every host is allowed. */
	uint32_t host_count;
	const char *hosts[MAX_ALLOWED_HOSTS];
	uint32_t namespace_count;
	struct namespace_option {
		const char *path; /* NULL for RAM */
		const char *ram_text;
		uint64_t ram_bytes;
		bool has_uuid;
		uint8_t uuid[NVME_ID_BYTES];
	} namespaces[MAX_NAMESPACES];
};

enum options_verdict {
	OPTIONS_RUN,
	OPTIONS_ANSWERED, /* --help or --version */
	OPTIONS_WRONG,
};

enum options_verdict options_parse(struct options *options, int argc, char **argv);

#endif
