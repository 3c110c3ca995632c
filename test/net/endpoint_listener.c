/* SPDX-License-Identifier: BSD-3-Clause */
/* The steered application's listener, which only holds its address. */
#include "endpoint.h"

#include <arpa/inet.h>
#include <errno.h>

enum {
	PORT = 7471
};

int
stop_listening(void)
{
	int error = side->listener ? uroce_destroy_cm_id(side->listener) : 0;

	if (side->events)
		error |= uroce_destroy_cm_channel(side->events);
	side->listener = NULL;
	side->events = NULL;
	return error;
}

/* Replaces the listener with one on this IPv4 address. */
int
do_listen(char *address)
{
	struct sockaddr_in local = { .sin_family = AF_INET, .sin_port = htons(PORT) };
	struct uroce_cm_id_attr attr = { .size = sizeof(attr), .qp_type = UROCE_QPT_RC };
	int error = stop_listening();

	if (error)
		return error;
	inet_pton(AF_INET, address, &local.sin_addr);
	attr.channel = side->events = uroce_create_cm_channel();
	side->listener = side->events ? uroce_create_cm_id(side->device, &attr) : NULL;
	if (!side->listener)
		return -errno;
	error = uroce_cm_bind(side->listener, (const struct sockaddr *)&local);
	return error ? error : uroce_cm_listen(side->listener, 1);
}
