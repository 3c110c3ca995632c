/* SPDX-License-Identifier: BSD-3-Clause */
/* Version 2 of DPDK's telemetry protocol, which DPDK itself serves only from an EAL. */
#ifndef UROCE_TELEMETRY_PROTOCOL_H
#define UROCE_TELEMETRY_PROTOCOL_H

#include "telemetry/command.h"

enum {
	MAX_REQUEST = 1024
};

/* Each writes one message, and returns its length. */

size_t protocol_greet(char message[MAX_RESPONSE]);
/* `request` is COMMAND or COMMAND,PARAMETERS, and is cut up. */
size_t protocol_answer(char *request, char message[MAX_RESPONSE]);

#endif
