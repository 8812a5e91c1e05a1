#pragma once

#include <anywarp/floats/bytes.h>
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#define HIP_FP8_TYPE_OCP 1
#define HIP_FP8_TYPE_FNUZ 1

enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };
enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };

// Unlike CUDA's, HIP's saturation on a device does not make an infinity finite.
__ANYWARP_BYTE_FUNCTIONS(hip, __anywarp::clamp::finite)

#define __AW_TYPE(kind, Name, Storage, interpretation)                                             \
  struct Name {                                                                                    \
    typedef __anywarp::byte_codec<interpretation, __anywarp::clamp::finite> __codec;               \
    static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE;                    \
    static constexpr __hip_fp8_interpretation_t __default_interpret = interpretation;              \
    static constexpr unsigned __we = 4 + interpretation % 2, __wm = 7 - __we;                      \
    Storage __x;                                                                                   \
    Name() = default;                                                                              \
    __ANYWARP_##kind##_CONSTRUCTORS(, Name) __ANYWARP_##kind##_OPERATORS()                         \
  };
#define __AW_TYPES(format, interpretation)                                                         \
  __AW_TYPE(BYTE, __hip_fp8_##format, __hip_fp8_storage_t, interpretation)                         \
  __AW_TYPE(BYTE2, __hip_fp8x2_##format, __hip_fp8x2_storage_t, interpretation)                    \
  __AW_TYPE(BYTE4, __hip_fp8x4_##format, __hip_fp8x4_storage_t, interpretation)

__AW_TYPES(e4m3, __HIP_E4M3)
__AW_TYPES(e5m2, __HIP_E5M2)
__AW_TYPES(e4m3_fnuz, __HIP_E4M3_FNUZ)
__AW_TYPES(e5m2_fnuz, __HIP_E5M2_FNUZ)

#undef __AW_TYPE
#undef __AW_TYPES
