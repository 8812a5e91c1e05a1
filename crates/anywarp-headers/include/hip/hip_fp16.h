#pragma once

#include <anywarp/floats/half.h>

__ANYWARP_FLOAT_ANYWHERE float amd_mixed_dot(__half2 a, __half2 b, float c, bool saturate) {
  float sum = __low2float(a) * __low2float(b) + (__high2float(a) * __high2float(b) + c);
  return saturate ? __saturatef(sum) : sum;
}

#define HIPRT_INF_FP16 __ushort_as_half(0x7C00U)
#define HIPRT_NAN_FP16 __ushort_as_half(0x7FFFU)
#define HIPRT_MIN_DENORM_FP16 __ushort_as_half(0x0001U)
#define HIPRT_MAX_NORMAL_FP16 __ushort_as_half(0x7BFFU)
#define HIPRT_NEG_ZERO_FP16 __ushort_as_half(0x8000U)
#define HIPRT_ZERO_FP16 __ushort_as_half(0x0000U)
#define HIPRT_ONE_FP16 __ushort_as_half(0x3C00U)
