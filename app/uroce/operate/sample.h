/* SPDX-License-Identifier: BSD-3-Clause */
/* All that some processes say of themselves at one time. */
#ifndef UROCE_APP_OPERATE_SAMPLE_H
#define UROCE_APP_OPERATE_SAMPLE_H

#include "attach.h"

/*
 * Returns {"devices": {"PID/NUMBER": device}, "unresponsive": [process]}. A device is its answer to
 * /uroce/device, with "counters", and "pipelines" and "qps" by their numbers.
 */
json_t *sample_take(struct processes *processes);
/* The same for whichever of `pids` can be attached to now. */
json_t *sample_attach_and_take(const pid_t *pids);

bool sample_is_empty(const json_t *sample);

#endif
