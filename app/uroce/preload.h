/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef UROCE_APP_PRELOAD_H
#define UROCE_APP_PRELOAD_H

/* Adds the liburoce-compat.so that belongs to this binary to LD_PRELOAD, or exits saying why not.
 */
void preload_compat(void);

#endif
