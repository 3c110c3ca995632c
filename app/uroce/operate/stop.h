/* SPDX-License-Identifier: BSD-3-Clause */
/* Ending in good order on a signal. */
#ifndef UROCE_APP_OPERATE_STOP_H
#define UROCE_APP_OPERATE_STOP_H

#include <signal.h>

extern volatile sig_atomic_t stop_is_asked;

/* SIGINT, SIGTERM and SIGHUP set that, and interrupt a poll(). The same one again ends the program.
 */
void stop_on_signals(void);

#endif
