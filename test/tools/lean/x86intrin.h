/* SPDX-License-Identifier: BSD-3-Clause */
/* See immintrin.h beside it. */
#pragma GCC system_header
#if RTE_VER_YEAR <= 22 || defined(__AVX__)
#include_next <x86intrin.h>
#else
#include <immintrin.h>
#endif
