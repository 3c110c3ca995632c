/* SPDX-License-Identifier: BSD-3-Clause */
/* What the memif relay reads of a handshake. No socket takes part. */
#ifndef TEST_FUZZ_MEMIF_H
#define TEST_FUZZ_MEMIF_H

#include "fuzz.h"

extern const struct part memif_handshake;

#endif
