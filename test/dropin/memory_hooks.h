/* SPDX-License-Identifier: BSD-3-Clause */
/* Ways past libc's own functions, as middleware has them. */
#ifndef UROCE_TEST_MEMORY_HOOKS_H
#define UROCE_TEST_MEMORY_HOOKS_H

#include <sys/types.h>

/* "ucx" or "libfabric". Exits unless that has rewritten libc's munmap(). */
void install_memory_hooks(const char *library);

/* As libc's calls to itself, which no preloaded library can stand in for. */
void *libc_own_mmap(void *addr, size_t length, int rights, int flags, int fd, off_t offset);
int libc_own_munmap(void *addr, size_t length);

#endif
