/* SPDX-License-Identifier: BSD-3-Clause */
#include "subsystem.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* 128-bit FNV-1a. Hosts remember identifiers that come from it, so it can never change. */
static __uint128_t
hash_text(__uint128_t hash, const char *text)
{
	const __uint128_t prime = (__uint128_t)1 << 88 | 0x13b;

	do
		hash = (hash ^ (uint8_t)*text) * prime;
	while (*text++);
	return hash;
}

static __uint128_t
hash_nqn(const char *nqn)
{
	return hash_text((__uint128_t)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d, nqn);
}

/*
 * A host reconnects only to a namespace whose identifiers are as before. The path is part of them,
 * so that a restart with the files in another order is not taken for the same disks. RAM
 * starts empty, and so must never be taken for what was there before.
 */
static void
name_store(struct store *store, const char *nqn, uint32_t nsid)
{
	char number[16];

	snprintf(number, sizeof(number), "%u", nsid);

	const __uint128_t hash =
		store->path ? hash_text(hash_text(hash_nqn(number), store->path), nqn) : 0;

	for (int i = 0; i < NVME_ID_BYTES; i++)
		store->uuid[i] = (uint8_t)(hash >> 8 * i);
	if (!store->path)
		arc4random_buf(store->uuid, sizeof(store->uuid));
	/* Version 8, a UUID made in a way of one's own, and the usual variant. */
	store->uuid[6] = (store->uuid[6] & 0x0f) | 0x80;
	store->uuid[8] = (store->uuid[8] & 0x3f) | 0x80;
}

int
subsystem_open(struct subsystem *subsystem, const struct options *options,
	       struct uroce_device *device, struct uroce_pd *pd)
{
	subsystem->options = options;
	snprintf(subsystem->serial, sizeof(subsystem->serial), "%016" PRIx64,
		 (uint64_t)hash_nqn(options->nqn));
	for (uint32_t i = 0; i < options->namespace_count; i++) {
		const struct namespace_option *given = &options->namespaces[i];
		struct store *store = &subsystem->stores[i];

		if (given->path ? store_open_file(store, given->path, 1U << options->block_shift)
				: store_open_ram(store, device, pd, given->ram_bytes))
			return -1;
		name_store(store, options->nqn, ++subsystem->store_count);
	}
	return 0;
}

int
subsystem_close(struct subsystem *subsystem, struct uroce_device *device)
{
	int result = 0;

	while (subsystem->store_count)
		result |= store_close(&subsystem->stores[--subsystem->store_count], device);
	return result;
}
