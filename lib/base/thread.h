/* SPDX-License-Identifier: BSD-3-Clause */
/* Threads of our own. */
#ifndef UROCE_BASE_THREAD_H
#define UROCE_BASE_THREAD_H

#include <pthread.h>

/*
 * Starts a thread that takes no signals, on `cores` unless that is empty. Returns 0, or a
 * negative errno with the reason recorded.
 */
int thread_start(pthread_t *thread, const char *name, const cpu_set_t *cores,
		 void *(*run)(void *argument), void *argument);

#endif
