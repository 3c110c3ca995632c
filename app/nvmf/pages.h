/* SPDX-License-Identifier: BSD-3-Clause */
/* The structures that Identify and Get Log Page return. */
#ifndef NVMF_PAGES_H
#define NVMF_PAGES_H

#include "queue.h"

/* On success these have set every byte of the command's data. */
enum nvme_status pages_identify(const struct command *command);
enum nvme_status pages_get_log(const struct command *command);

#endif
