// The types are those of 64-bit Linux, so that structs and symbols agree with host code.
#pragma once

// CCCL defines them as NVRTC has them, and the two must agree.
#ifdef __ANYWARP_CCCL
#include <cuda/std/cstdint>
#define __ANYWARP_TYPES(name, T)
#else
#define __ANYWARP_TYPES(name, T) typedef signed T name; typedef unsigned T u##name;
#endif

#define __ANYWARP_INTEGERS(name, T)                                                                \
  __ANYWARP_TYPES(name, T)                                                                         \
  namespace std {                                                                                  \
  using ::name;                                                                                    \
  using ::u##name;                                                                                 \
  }

__ANYWARP_INTEGERS(int8_t, char)
__ANYWARP_INTEGERS(int16_t, short)
__ANYWARP_INTEGERS(int32_t, int)
__ANYWARP_INTEGERS(int64_t, long)
__ANYWARP_INTEGERS(int_least8_t, char)
__ANYWARP_INTEGERS(int_least16_t, short)
__ANYWARP_INTEGERS(int_least32_t, int)
__ANYWARP_INTEGERS(int_least64_t, long)
__ANYWARP_INTEGERS(int_fast8_t, char)
__ANYWARP_INTEGERS(int_fast16_t, long)
__ANYWARP_INTEGERS(int_fast32_t, long)
__ANYWARP_INTEGERS(int_fast64_t, long)
__ANYWARP_INTEGERS(intptr_t, long)
__ANYWARP_INTEGERS(intmax_t, long)

#define INT8_MAX 127
#define INT8_MIN (-INT8_MAX - 1)
#define UINT8_MAX 255
#define INT8_C(n) n
#define UINT8_C(n) n
#define INT16_MAX 32767
#define INT16_MIN (-INT16_MAX - 1)
#define UINT16_MAX 65535
#define INT16_C(n) n
#define UINT16_C(n) n
#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295U
#define INT32_C(n) n
#define UINT32_C(n) n##U
#define INT64_MAX 9223372036854775807L
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615UL
#define INT64_C(n) n##L
#define UINT64_C(n) n##UL

#define INT_LEAST8_MAX INT8_MAX
#define INT_LEAST8_MIN INT8_MIN
#define UINT_LEAST8_MAX UINT8_MAX
#define INT_LEAST16_MAX INT16_MAX
#define INT_LEAST16_MIN INT16_MIN
#define UINT_LEAST16_MAX UINT16_MAX
#define INT_LEAST32_MAX INT32_MAX
#define INT_LEAST32_MIN INT32_MIN
#define UINT_LEAST32_MAX UINT32_MAX
#define INT_LEAST64_MAX INT64_MAX
#define INT_LEAST64_MIN INT64_MIN
#define UINT_LEAST64_MAX UINT64_MAX
#define INT_FAST8_MAX INT8_MAX
#define INT_FAST8_MIN INT8_MIN
#define UINT_FAST8_MAX UINT8_MAX
#define INT_FAST16_MAX INT64_MAX
#define INT_FAST16_MIN INT64_MIN
#define UINT_FAST16_MAX UINT64_MAX
#define INT_FAST32_MAX INT64_MAX
#define INT_FAST32_MIN INT64_MIN
#define UINT_FAST32_MAX UINT64_MAX
#define INT_FAST64_MAX INT64_MAX
#define INT_FAST64_MIN INT64_MIN
#define UINT_FAST64_MAX UINT64_MAX
#define INTPTR_MAX INT64_MAX
#define INTPTR_MIN INT64_MIN
#define UINTPTR_MAX UINT64_MAX
#define INTMAX_MAX INT64_MAX
#define INTMAX_MIN INT64_MIN
#define UINTMAX_MAX UINT64_MAX
#define INTMAX_C(n) n##L
#define UINTMAX_C(n) n##UL
#define PTRDIFF_MAX INT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define SIZE_MAX UINT64_MAX
