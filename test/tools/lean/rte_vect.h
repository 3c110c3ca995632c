/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Stands before DPDK's header in the builds of test/run and test/lint. That one brings every x86
 * intrinsic into most of our files, and parsing them is half the time of a compile. Without AVX,
 * DPDK 22.11 uses only those up to SSE4.2, so the code comes out the same without the others.
 */
#if defined(RTE_ARCH_X86) && RTE_VER_YEAR == 22 && !defined(__AVX__)
/* The include guards of gcc's x86intrin.h and clang's immintrin.h. */
#pragma push_macro("_X86INTRIN_H_INCLUDED")
#pragma push_macro("__IMMINTRIN_H")
#define _X86INTRIN_H_INCLUDED
#define __IMMINTRIN_H
#include <smmintrin.h>

#include_next <rte_vect.h>
#pragma pop_macro("_X86INTRIN_H_INCLUDED")
#pragma pop_macro("__IMMINTRIN_H")
#else
#include_next <rte_vect.h>
#endif
