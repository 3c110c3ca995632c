/* SPDX-License-Identifier: BSD-3-Clause */
/** @file memory.h Protection domains, memory regions and buffers. */
#ifndef UROCE_MEMORY_H
#define UROCE_MEMORY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct uroce_device;
/** A QP reaches only the regions of its own protection domain. */
struct uroce_pd;
/** Memory that work requests and peers may name by key. */
struct uroce_mr;

/** @return NULL with ENOMEM. */
struct uroce_pd *uroce_alloc_pd(struct uroce_device *device);

/** @return 0; -EBUSY while a region or QP belongs to it. */
int uroce_dealloc_pd(struct uroce_pd *pd);

enum uroce_access_flags {
	UROCE_ACCESS_LOCAL_WRITE = 1 << 0,
	/** Needs UROCE_ACCESS_LOCAL_WRITE. */
	UROCE_ACCESS_REMOTE_WRITE = 1 << 1,
	UROCE_ACCESS_REMOTE_READ = 1 << 2,
	/** Needs UROCE_ACCESS_LOCAL_WRITE. */
	UROCE_ACCESS_REMOTE_ATOMIC = 1 << 3,
	/** Accepted, and without effect. */
	UROCE_ACCESS_RELAXED_ORDERING = 1 << 20,
	/**
	 * A promise that bytes do not change while a peer reads them, so READ responses need no
	 * copy. Breaking it spoils ICRCs: the peer retries, and may give up.
	 */
	UROCE_ACCESS_STABLE = 1 << 30,
};

/**
 * Registers mapped memory, which must stay mapped until uroce_dereg_mr() has succeeded. Work
 * requests and peers address it by its virtual addresses.
 *
 * @param access A set of ::uroce_access_flags. Local reading is always allowed.
 * @return NULL with EINVAL for wrong flags or an empty range; EFAULT if part of the range is not
 * mapped, or not with the protection that @p access needs; ENOMEM past `max_mr`.
 */
struct uroce_mr *uroce_reg_mr(struct uroce_pd *pd, void *addr, size_t length, unsigned int access);

/**
 * Revokes the region's keys. After success nothing touches the memory again.
 *
 * @return 0; -EBUSY if a NIC has held on to part of it for a second. The keys are revoked even
 * then, and the call can be repeated.
 */
int uroce_dereg_mr(struct uroce_mr *mr);

/** The key for scatter/gather entries. */
uint32_t uroce_mr_lkey(const struct uroce_mr *mr);

/** The key for peers. It is random. */
uint32_t uroce_mr_rkey(const struct uroce_mr *mr);

/**
 * Allocates zeroed, page-aligned memory on the device's NUMA node, on hugepages if the device has
 * them. Once registered, a NIC can send from it without a copy.
 *
 * @return NULL with EINVAL for a length of 0, or ENOMEM.
 */
void *uroce_alloc_buffer(struct uroce_device *device, size_t length);

/** Frees a buffer, given the device and length that it was allocated with. NULL is ignored. */
void uroce_free_buffer(struct uroce_device *device, void *buffer, size_t length);

#ifdef __cplusplus
}
#endif

#endif
