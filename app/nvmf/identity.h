/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Derives a disk's UUID from what the kernel knows of it. Nothing is stored, so no copy carries
 * the UUID along. Hosts remember it, so what goes into it can never change.
 */
#ifndef NVMF_IDENTITY_H
#define NVMF_IDENTITY_H

#include <stdbool.h>
#include <uuid/uuid.h>

struct uroce_device;

/* Replaces `id` with the version 5 UUID of the formatted text, in the name space `id`. */
void identity_mix(uuid_t id, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Differs between machines, even between clones of one image. */
void identity_of_machine(uuid_t id, struct uroce_device *device);

/*
 * Mixes in what tells a file or block device from the machine's others. Returns false if that is
 * random, or holds only until a reboot.
 */
bool identity_mix_disk(uuid_t id, int fd);

#endif
