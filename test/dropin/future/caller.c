/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes each call of the future, as a program or as a plugin, and prints how it has failed. */
#include "library.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define SHOW(call) (errno = 0, show(#call, (long)(call)))

/* As a table of calls has it: in data, which the dynamic linker fills. */
static int (*volatile kept)(void *) = ibv_query_novelty;

static void
show(const char *call, long result)
{
	printf("%s: %ld, %s\n", call, result, strerrorname_np(errno));
}

int
main(void)
{
	void *context = ibv_open_device(*ibv_get_device_list(NULL));

	SHOW(ibv_query_novelty(context));
	SHOW(kept(context));
	SHOW(ibv_create_novelty(context));
	SHOW(ibv_export_novelty_fd(context));
	SHOW(rdma_create_novelty(context));
	puts(ibv_novelty_str(NULL));
	return !context;
}
