/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Does for later releases of DPDK what rte_vect.h beside it does for 22.11. Several of their
 * headers ask for all intrinsics, and use RTM besides. A file of ours that asks for them gets them
 * all.
 */
#pragma GCC system_header
#if RTE_VER_YEAR <= 22 || defined(__AVX__) || __INCLUDE_LEVEL__ == 1
#include_next <immintrin.h>
#elif defined(__clang__)
#include <smmintrin.h>
/* Its parts refuse to be included without this. */
#pragma push_macro("__IMMINTRIN_H")
#define __IMMINTRIN_H
#include <rtmintrin.h>
#include <xtestintrin.h>
#pragma pop_macro("__IMMINTRIN_H")
#else
#include <smmintrin.h>
#include <x86gprintrin.h>
#endif
