/* SPDX-License-Identifier: BSD-3-Clause */
/* The memory behind the lanes: where it comes from, and what --payload_file_path puts in it. */
#ifndef PERFTEST_BUFFER_H
#define PERFTEST_BUFFER_H

#include "session.h"

/* Gives the session a `buffer` of its `buffer_bytes`. */
void buffer_create(struct session *session);

/* Repeats the payload over all that the lanes send, or give to READs. */
void buffer_load_payload(struct session *session);

void buffer_destroy(struct session *session);

#endif
