// __half and __half2, for CUDA and HIP.
#pragma once

#include "rounding.h"

typedef _Float16 __anywarp_half2 __attribute__((ext_vector_type(2)));

#ifdef __HIP__
typedef __anywarp_half2 _Float16_2;
struct __half_raw {
  union {
    _Float16 data;
    unsigned short x;
  };
};
struct __half2_raw {
  union {
    struct {
      __half_raw x, y;
    };
    _Float16_2 data;
  };
};
#define __AW_PAIR_CONVERSION                                                                       \
  __ANYWARP_ANYWHERE operator _Float16_2() const { return data; }
#else
typedef struct __align__(2) {
  unsigned short x;
} __half_raw;
typedef struct __align__(4) {
  unsigned short x, y;
} __half2_raw;
#define __AW_PAIR_CONVERSION
#endif

#if defined(__CUDA_NO_HALF_CONVERSIONS__) || defined(__HIP_NO_HALF_CONVERSIONS__)
#define __AW_CONVERSIONS 0
#else
#define __AW_CONVERSIONS 1
#define __ANYWARP_HALF_CONVERTS
#endif
#if defined(__CUDA_NO_HALF_OPERATORS__) || defined(__HIP_NO_HALF_OPERATORS__)
#define __AW_OPERATORS 0
#else
#define __AW_OPERATORS 1
#endif
#if defined(__CUDA_NO_HALF2_OPERATORS__) || defined(__HIP_NO_HALF_OPERATORS__)
#define __AW_PAIR_OPERATORS 0
#else
#define __AW_PAIR_OPERATORS 1
#endif

#define __AW_ONE __half
#define __AW_TWO __half2
#define __AW_ONE_RAW __half_raw
#define __AW_TWO_RAW __half2_raw
#define __AW_NATIVE _Float16
#define __AW_NATIVE2 __anywarp_half2
#define __AW_OTHER __ANYWARP_BFLOAT()
#define __AW_NAME(before, after) before##half##after
#define __AW_FMA_ARCH 530
#define __AW_MATH_ARCH 530
#include "short_types.h"

#include "short_functions.h"

__ANYWARP_FLOAT_ANYWHERE __half2 __half2half2(const __half a) { return {a, a}; }

#if !defined(CUDA_NO_HALF) && !defined(HIP_NO_HALF)
typedef __half half;
typedef __half2 half2;
#endif
