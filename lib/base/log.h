/* SPDX-License-Identifier: BSD-3-Clause */
/* Our lines in DPDK's log, which without an EAL is standard error. */
#ifndef UROCE_BASE_LOG_H
#define UROCE_BASE_LOG_H

#include <rte_log.h>

/* `lib.uroce`, for the EAL's --log-level. */
extern int log_type;

/* One line, unless UROCE_LOG is off. `level` is one such as RTE_LOG_WARNING. */
__attribute__((cold, format(printf, 2, 3))) void log_print(uint32_t level, const char *format, ...);

enum setting {
	SETTING_UNSET,
	SETTING_ON,
	SETTING_OFF,
};

/* Reads an environment variable that is on or off. Anything else is logged, and counts as unset. */
enum setting setting_read(const char *variable);

#endif
