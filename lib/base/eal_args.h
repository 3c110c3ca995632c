/* SPDX-License-Identifier: BSD-3-Clause */
/* The EAL's command line. */
#ifndef UROCE_BASE_EAL_ARGS_H
#define UROCE_BASE_EAL_ARGS_H

#include <sched.h>
#include <stdbool.h>

enum {
	EAL_USER_WORDS = 64,
	EAL_OWN_WORDS = 16,
};

struct eal_args {
	int count;
	char *words[EAL_OWN_WORDS + EAL_USER_WORDS + 1];
	bool uses_hugepages;
	bool user_wants_log;
	/* What the words point into. */
	char user_text[4096];
	char lcores[sizeof("--lcores=0@()") + CPU_SETSIZE * sizeof("1023")];
};

/*
 * Our arguments, less those that UROCE_EAL overrules, followed by UROCE_EAL's. Returns 0, or a
 * negative errno with the reason recorded.
 */
int eal_args_build(struct eal_args *args);

#endif
