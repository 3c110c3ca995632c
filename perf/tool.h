/* SPDX-License-Identifier: BSD-3-Clause */
/* What the measuring programs share. Each of these ends the process if it cannot do its job. */
#ifndef PERF_TOOL_H
#define PERF_TOOL_H

#include <stdint.h>
#include <sys/socket.h>
#include <uroce/uroce.h>

#define NS_PER_S UINT64_C(1000000000)

/* Prints one line, with '?' for control characters, and exits with 1. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same for a wrong command line, with 2. */
_Noreturn void refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For uroce's two ways to fail. `what` follows the word "cannot". */
void check(int result, const char *what);
void *check_made(void *object, const char *what);

/* Cuts the white space off both ends, in place. */
char *trim(char *text);

/* A count or a size, such as `128` or `4 KiB`. */
uint64_t parse_number(const char *option, const char *text, uint64_t least, uint64_t most);

/* Seconds, such as `0.5` or `10s`. */
uint64_t parse_duration_ns(const char *option, char *text);

struct sockaddr_storage parse_address(char *text, uint16_t port);

/* Opens an embedded device. */
struct uroce_device *open_device(const char *spec);

/* Polls until the port is up, which for memif means that the peer is there. */
void wait_for_link(struct uroce_device *device);

#endif
