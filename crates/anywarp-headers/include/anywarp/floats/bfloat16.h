// __nv_bfloat16 and __nv_bfloat162, or in HIP __hip_bfloat16 and __hip_bfloat162.
#pragma once

#include "half.h"

typedef __bf16 __anywarp_bfloat162 __attribute__((ext_vector_type(2)));

typedef struct __align__(2) {
  unsigned short x;
} __ANYWARP_BFLOAT(_raw);
typedef struct __align__(4) {
  unsigned short x, y;
} __ANYWARP_BFLOAT(2_raw);

#ifdef __HIP__
#define __AW_PAIR_CONVERSION                                                                       \
  __ANYWARP_ANYWHERE operator float2() const { return {(float)data.x, (float)data.y}; }
#else
#define __AW_PAIR_CONVERSION
#endif

#ifdef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define __AW_CONVERSIONS 0
#else
#define __AW_CONVERSIONS 1
#endif
#ifdef __CUDA_NO_BFLOAT16_OPERATORS__
#define __AW_OPERATORS 0
#else
#define __AW_OPERATORS 1
#endif
#ifdef __CUDA_NO_BFLOAT162_OPERATORS__
#define __AW_PAIR_OPERATORS 0
#else
#define __AW_PAIR_OPERATORS 1
#endif

#define __AW_ONE __ANYWARP_BFLOAT()
#define __AW_TWO __ANYWARP_BFLOAT(2)
#define __AW_ONE_RAW __ANYWARP_BFLOAT(_raw)
#define __AW_TWO_RAW __ANYWARP_BFLOAT(2_raw)
#define __AW_NATIVE __bf16
#define __AW_NATIVE2 __anywarp_bfloat162
#define __AW_OTHER __half
#define __AW_NAME(before, after) before##bfloat16##after
#define __AW_FMA_ARCH 800
#define __AW_MATH_ARCH 0
#include "short_types.h"

#if __AW_CONVERSIONS
__ANYWARP_ANYWHERE __AW_ONE::__AW_ONE(const __half x) : __AW_ONE((float)x.__native()) {}
#endif
#ifdef __ANYWARP_HALF_CONVERTS
__ANYWARP_ANYWHERE __half::__half(const __AW_ONE x) : __half((float)x.__native()) {}
#endif
__ANYWARP_FLOAT_ANYWHERE __AW_TWO __bfloat162bfloat162(const __AW_ONE a) { return {a, a}; }

#include "short_functions.h"
