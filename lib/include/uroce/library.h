/* SPDX-License-Identifier: BSD-3-Clause */
/** @file library.h What belongs to no device: errors, the version, sizes as people type them. */
#ifndef UROCE_LIBRARY_H
#define UROCE_LIBRARY_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * Why this thread's last failed call failed, as one printable sentence. Valid until the thread's
 * next failure.
 */
const char *uroce_last_error(void);

/** The library's release, such as "0.2.0". */
const char *uroce_version(void);

/**
 * Reads a decimal size such as `65536`, `64k`, `64 KiB` or `2G`, as a SPEC does. Units are powers
 * of 1024, in either case.
 *
 * @return 0; -EINVAL if the text is no size; -ERANGE if it passes 64 bits.
 */
int uroce_parse_size(const char *text, uint64_t *bytes);

#ifdef __cplusplus
}
#endif

#endif
