/* SPDX-License-Identifier: BSD-3-Clause */
#include "subsystem.h"

#include "identity.h"
#include "log.h"

#include <stdio.h>

/* RAM starts empty, and so must never be taken for what was there before. */
static void
name_store(struct store *store, const struct namespace_option *given, const uuid_t machine)
{
	if (given->has_uuid) {
		uuid_copy(store->uuid, given->uuid);
	} else if (!given->path) {
		uuid_generate_random(store->uuid);
	} else {
		uuid_copy(store->uuid, machine);
		if (!identity_mix_disk(store->uuid, store->fd))
			log_line(
				"nothing lasting tells %s from another disk in its place, so a restart "
				"may give it a new UUID; set one with --uuid",
				given->path);
	}
}

/* It may be one disk by two names, or two drives that claim the same serial number. */
static int
check_unique(const struct subsystem *subsystem, uint32_t index)
{
	for (uint32_t i = 0; i < index; i++)
		if (!uuid_compare(subsystem->stores[i].uuid, subsystem->stores[index].uuid))
			return log_line("namespaces %u and %u have the same UUID; "
					"if they are two disks, give each its own with --uuid",
					i + 1, index + 1);
	return 0;
}

/* From the disks, in whatever order. RAM counts only if there is no other. */
static void
derive_serial(struct subsystem *subsystem)
{
	uuid_t disks = { 0 }, ram = { 0 };

	for (uint32_t i = 0; i < subsystem->store_count; i++) {
		const struct store *store = &subsystem->stores[i];

		for (size_t at = 0; at < sizeof(uuid_t); at++)
			(store->path ? disks : ram)[at] ^= store->uuid[at];
	}

	uint8_t *id = uuid_is_null(disks) ? ram : disks;

	identity_mix(id, "serial %s", subsystem->options->nqn);
	for (size_t at = 0; at < NVME_SERIAL_BYTES / 2; at++)
		snprintf(subsystem->serial + 2 * at, 3, "%02x", id[at]);
}

int
subsystem_open(struct subsystem *subsystem, const struct options *options,
	       struct uroce_device *device, struct uroce_pd *pd)
{
	uuid_t machine;

	subsystem->options = options;
	identity_of_machine(machine, device);
	for (uint32_t i = 0; i < options->namespace_count; i++) {
		const struct namespace_option *given = &options->namespaces[i];
		struct store *store = &subsystem->stores[i];

		if (given->path ? store_open_file(store, given->path, 1U << options->block_shift)
				: store_open_ram(store, device, pd, given->ram_bytes))
			return -1;
		subsystem->store_count++;
		name_store(store, given, machine);
		if (check_unique(subsystem, i))
			return -1;
	}
	if (options->serial)
		snprintf(subsystem->serial, sizeof(subsystem->serial), "%s", options->serial);
	else
		derive_serial(subsystem);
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
