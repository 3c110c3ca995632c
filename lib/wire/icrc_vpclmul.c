/* SPDX-License-Identifier: BSD-3-Clause */
/* CRC-32 by carry-less multiplication, 256 bits at a time. perf/compare shows its worth. */
#include "wire/icrc.h"

#include "base/words.h"

#include <immintrin.h>
#include <isa-l/crc.h>

#define TARGET __attribute__((target("avx2,pclmul,vpclmulqdq,prfchw")))

enum {
	BLOCK = 16,
	LANE = 32,
	SECOND = LANE,
	THIRD = 2 * LANE,
	FOURTH = 3 * LANE,
	STRIDE = 4 * LANE
};

/*
 * A block counts the same in a CRC as its two halves, times x^(n+32) and x^(n-32) modulo the
 * polynomial, added to the block n bits later. The constants are those powers, bit-reflected.
 */
#define BY_128_BITS _mm_set_epi64x(0x0ccaa009e, 0x1751997d0)
#define BY_256_BITS _mm_set_epi64x(0x15a546366, 0x0f1da05aa)
#define BY_512_BITS _mm_set_epi64x(0x1c6e41596, 0x154442bd4)
#define BY_1024_BITS _mm_set_epi64x(0x14a7fe880, 0x1e88ef372)
#define X_TO_THE_64 _mm_set_epi64x(0, 0x163cd6124)
/* x^64 divided by the polynomial, and the polynomial. */
#define BARRETT _mm_set_epi64x(0x1f7011641, 0x1db710641)

static inline TARGET __m128i
load_block(const void *data)
{
	return _mm_loadu_si128(data);
}

/* What is done beside the CRC. Each caller has constant choices, which leave no test behind. */
struct errands {
	bool fetches, copies;
	const uint8_t *ahead;
	uint8_t *to;
	const uint8_t *to_ahead;
};

/* Being volatile, a lane is read exactly once, and gcc does not split it in two halves. */
static __rte_always_inline TARGET __m256i
take_lane(const uint8_t *data, size_t at, const struct errands errands)
{
	const __m256i lane = *(const volatile __m256i_u *)(data + at);

	if (errands.copies)
		*(volatile __m256i_u *)(errands.to + at) = lane;
	return lane;
}

static __rte_always_inline TARGET void
prefetch_stride(size_t at, const struct errands errands)
{
	for (size_t line = 0; line < STRIDE; line += RTE_CACHE_LINE_SIZE) {
		if (errands.fetches)
			__builtin_prefetch(errands.ahead + at + line);
		if (errands.copies)
			__builtin_prefetch(errands.to_ahead + at + line, 1);
	}
}

static inline TARGET __m128i
fold_block(__m128i block, __m128i later)
{
	return _mm_clmulepi64_si128(block, BY_128_BITS, 0x00) ^
	       _mm_clmulepi64_si128(block, BY_128_BITS, 0x11) ^ later;
}

static inline TARGET __m256i
fold_lane(__m256i lane, __m128i distance, __m256i later)
{
	const __m256i powers = _mm256_broadcastsi128_si256(distance);

	return _mm256_clmulepi64_epi128(lane, powers, 0x00) ^
	       _mm256_clmulepi64_epi128(lane, powers, 0x11) ^ later;
}

/* Four independent lanes hide the multiplier's latency. `carry` is added to the first block. */
static __rte_always_inline TARGET __m128i
fold_strides(__m128i carry, const uint8_t *data, size_t length, const struct errands errands)
{
	__m256i a = take_lane(data, 0, errands) ^ _mm256_zextsi128_si256(carry);
	__m256i b = take_lane(data, SECOND, errands), c = take_lane(data, THIRD, errands);
	__m256i d = take_lane(data, FOURTH, errands);

	prefetch_stride(0, errands);
	for (size_t at = STRIDE; at < length; at += STRIDE) {
		prefetch_stride(at, errands);
		a = fold_lane(a, BY_1024_BITS, take_lane(data, at, errands));
		b = fold_lane(b, BY_1024_BITS, take_lane(data, at + SECOND, errands));
		c = fold_lane(c, BY_1024_BITS, take_lane(data, at + THIRD, errands));
		d = fold_lane(d, BY_1024_BITS, take_lane(data, at + FOURTH, errands));
	}
	d = fold_lane(fold_lane(a, BY_512_BITS, c), BY_256_BITS, fold_lane(b, BY_512_BITS, d));
	return fold_block(_mm256_castsi256_si128(d), _mm256_extracti128_si256(d, 1));
}

/* Cuts block and tail anew, into a short block and a whole one. Reads BLOCK bytes before `end`. */
static inline TARGET __m128i
fold_tail(__m128i block, const uint8_t *end, size_t tail)
{
	static const int8_t ramp[2 * BLOCK] = { -16, -15, -14, -13, -12, -11, -10, -9, -8, -7, -6,
						-5,  -4,  -3,  -2,  -1,	 0,   1,   2,  3,  4,  5,
						6,   7,	  8,   9,   10,	 11,  12,  13, 14, 15 };
	const __m128i up = load_block(ramp + tail); /* a negative index gives 0 */
	const __m128i rest = _mm_shuffle_epi8(block, up ^ _mm_set1_epi8(INT8_MIN));

	return fold_block(_mm_shuffle_epi8(block, up),
			  _mm_blendv_epi8(load_block(end - BLOCK), rest, up));
}

static inline TARGET uint32_t
reduce(__m128i block)
{
	const __m128i low_32 = _mm_cvtsi32_si128(-1);
	__m128i quotient;

	block = _mm_clmulepi64_si128(block, BY_128_BITS, 0x10) ^ _mm_srli_si128(block, 8);
	block = _mm_clmulepi64_si128(block & low_32, X_TO_THE_64, 0x00) ^ _mm_srli_si128(block, 4);
	quotient = _mm_clmulepi64_si128(block & low_32, BARRETT, 0x10) & low_32;
	return ~(uint32_t)_mm_extract_epi32(block ^ _mm_clmulepi64_si128(quotient, BARRETT, 0x00),
					    1);
}

/* `block` stands for all that comes before `data`. */
static __rte_always_inline TARGET uint32_t
finish(__m128i block, const uint8_t *data, size_t length, const struct errands errands)
{
	if (length >= STRIDE) {
		block = fold_strides(fold_block(block, _mm_setzero_si128()), data,
				     length - length % STRIDE, errands);
		data += length - length % STRIDE;
		length %= STRIDE;
	}
	for (; length >= BLOCK; data += BLOCK, length -= BLOCK)
		block = fold_block(block, load_block(data));
	return reduce(length ? fold_tail(block, data + length, length) : block);
}

static TARGET uint32_t
vpclmul_begin(const uint8_t *head, const uint8_t *mask, size_t mask_size, const uint8_t *rest,
	      size_t rest_length)
{
	__m128i block = (load_block(head) | load_block(mask)) ^ _mm_cvtsi32_si128(-1);

	for (size_t at = BLOCK; at < mask_size; at += BLOCK)
		block = fold_block(block, load_block(head + at) | load_block(mask + at));
	return finish(block, rest, rest_length, (struct errands){ 0 });
}

static TARGET uint32_t
vpclmul_extend(uint32_t crc, const uint8_t *data, size_t length, const uint8_t *ahead)
{
	if (length < BLOCK)
		return crc32_gzip_refl(crc, data, length);
	return finish(load_block(data) ^ _mm_cvtsi32_si128((int)~crc), data + BLOCK, length - BLOCK,
		      (struct errands){ .fetches = true, .ahead = ahead });
}

static TARGET uint32_t
vpclmul_copy(uint32_t crc, const uint8_t *data, size_t length, const uint8_t *ahead, uint8_t *to,
	     const uint8_t *to_ahead)
{
	const size_t rest = length % STRIDE, whole = length - rest;

	if (whole)
		crc = reduce(fold_strides(_mm_cvtsi32_si128((int)~crc), data, whole,
					  (struct errands){ true, true, ahead, to, to_ahead }));
	if (!rest)
		return crc;
	words_fetch(to + whole, data + whole, rest);
	return vpclmul_extend(crc, to + whole, rest, to);
}

static bool
vpclmul_is_supported(void)
{
	__builtin_cpu_init(); /* constructors run in no fixed order */
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("vpclmulqdq");
}

const struct icrc_kernel icrc_vpclmul = { "vpclmul", vpclmul_is_supported, vpclmul_begin,
					  vpclmul_extend, vpclmul_copy };
