#pragma once

#include <anywarp/floats/bfloat16.h>

#ifndef __HIP__
typedef __nv_bfloat16 __hip_bfloat16;
typedef __nv_bfloat162 __hip_bfloat162;
typedef __nv_bfloat16_raw __hip_bfloat16_raw;
typedef __nv_bfloat162_raw __hip_bfloat162_raw;
#endif

#define HIPRT_INF_BF16 __ushort_as_bfloat16(0x7F80U)
#define HIPRT_NAN_BF16 __ushort_as_bfloat16(0x7FFFU)
#define HIPRT_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001U)
#define HIPRT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7F7FU)
#define HIPRT_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000U)
#define HIPRT_ZERO_BF16 __ushort_as_bfloat16(0x0000U)
#define HIPRT_ONE_BF16 __ushort_as_bfloat16(0x3F80U)
