/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file guard.h
 * Registered memory that goes away.
 *
 * An adapter pins a region's pages, and a process cannot. With these calls, a request that meets
 * memory which has gone fails with a protection error instead. `uroce run` makes them for the
 * program. All may be called from signal handlers and from inside allocators, and keep `errno`.
 */
#ifndef UROCE_GUARD_H
#define UROCE_GUARD_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct sigaction;

/**
 * Guards the regions that are registered from now on: they may be unmapped, protected or truncated.
 *
 * This installs a handler for SIGSEGV and SIGBUS, for good. It passes on each fault that is not
 * uroce's to the handler that was there before. Guarded memory is sent in place only on `udp` and
 * between two uroce ends of memif.
 */
void uroce_guard_memory(void);

/**
 * Takes the place of sigaction() for SIGSEGV and SIGBUS, and leaves uroce's handler in front.
 *
 * @return 0; -EINVAL for any other signal.
 */
int uroce_fault_action(int signal, const struct sigaction *action, struct sigaction *old);

/** Whether a region that is not on demand lies in any page of the range. */
bool uroce_is_registered(const void *addr, size_t length);

/**
 * Takes all pages of the range away from the guarded regions that lie in them now. Call it before
 * unmapping or replacing memory, so that no peer reaches what lies there afterwards. The regions
 * keep their other pages, and those that are on demand keep all.
 */
void uroce_forget_memory(const void *addr, size_t length);

/** The same after the event, for those pages of the range that are not mapped. */
void uroce_forget_unmapped(const void *addr, size_t length);

#ifdef __cplusplus
}
#endif

#endif
