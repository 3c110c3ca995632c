/* SPDX-License-Identifier: BSD-3-Clause */
#include "stop.h"

#include <stddef.h>

volatile sig_atomic_t stop_is_asked;

static void
note_signal(int number)
{
	stop_is_asked = number;
}

void
stop_on_signals(void)
{
	const struct sigaction action = { .sa_handler = note_signal,
					  .sa_flags = SA_RESTART | SA_RESETHAND };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, &action, NULL);
}
