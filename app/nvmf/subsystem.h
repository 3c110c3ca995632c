/* SPDX-License-Identifier: BSD-3-Clause */
/* What the target offers, and to whom. */
#ifndef NVMF_SUBSYSTEM_H
#define NVMF_SUBSYSTEM_H

#include "options.h"
#include "store.h"

#include <string.h>

struct subsystem {
	const struct options *options;
	char serial[NVME_SERIAL_BYTES + 1];
	uint32_t store_count;
	/* Namespace 1 is the first. */
	struct store stores[MAX_NAMESPACES];
};

/* Needs subsystem_close() even if it fails. */
int subsystem_open(struct subsystem *subsystem, const struct options *options,
		   struct uroce_device *device, struct uroce_pd *pd);

/* Returns -1 if writes may have been lost. */
int subsystem_close(struct subsystem *subsystem, struct uroce_device *device);

static inline bool
subsystem_admits(const struct subsystem *subsystem, const char *host_nqn)
{
	const struct options *options = subsystem->options;

	for (uint32_t i = 0; i < options->host_count; i++)
		if (!strcmp(options->hosts[i], host_nqn))
			return true;
	return !options->host_count;
}

static inline bool
subsystem_has(const struct subsystem *subsystem, uint32_t nsid)
{
	return nsid && nsid <= subsystem->store_count;
}

#endif
