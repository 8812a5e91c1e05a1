#pragma once
// Programs test these.
#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

#include "anywarp/floats/bytes.h"
#include "cuda_bf16.h"
#include "device_types.h"

typedef enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE } __nv_saturation_t;
typedef enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 } __nv_fp8_interpretation_t;

__ANYWARP_BYTE_FUNCTIONS(nv, __anywarp::clamp::everything)

namespace __anywarp {
// e8m0 is a bare exponent: code n stands for 2 to the power n - 127, and 255 for NaN.
__ANYWARP_ANYWHERE unsigned char encode_scale(float x, bool saturate, cudaRoundMode rounding) {
  unsigned size = __builtin_bit_cast(unsigned, x) & 0x7fffffff;
  bool rounds_up = rounding == cudaRoundPosInf && size > 0x400000;
  unsigned code = (size + (rounds_up ? 0x7fffff : 0)) >> 23;
  return size > 0x7f800000 ? 255 : __builtin_elementwise_min(code, 255u - saturate);
}
__ANYWARP_ANYWHERE unsigned short scale_to_bfloat(unsigned char code) {
  return code == 255 ? 0x7fff : code == 0 ? 0x40 : code << 7;
}

struct scale_codec {
  template <class _From> static __ANYWARP_ANYWHERE unsigned char encode(_From x) {
    return encode_scale(to_odd(x), true, cudaRoundPosInf);
  }
  template <class _Pair> static __ANYWARP_ANYWHERE unsigned short encode_pair(_Pair a) {
    return encode(a.x) | encode(a.y) << 8;
  }
  static __ANYWARP_ANYWHERE float decode(unsigned char code) {
    return __builtin_bit_cast(__bf16, scale_to_bfloat(code));
  }
  static __ANYWARP_ANYWHERE float2 decode_pair(unsigned short codes) {
    return {decode(codes), decode(codes >> 8)};
  }
};
} // namespace __anywarp

#define __AW_TO_SCALE(name, From, Value, pair_name, Pair)                                          \
  __ANYWARP_FLOAT_ANYWHERE unsigned char __nv_cvt_##name##_to_e8m0(                                \
      const From x, const __nv_saturation_t saturate, const cudaRoundMode rounding) {              \
    return __anywarp::encode_scale(__anywarp::to_odd(Value(x)), saturate, rounding);               \
  }                                                                                                \
  __ANYWARP_FLOAT_ANYWHERE unsigned short __nv_cvt_##pair_name##_to_e8m0x2(                        \
      const Pair a, const __nv_saturation_t saturate, const cudaRoundMode rounding) {              \
    return __nv_cvt_##name##_to_e8m0(From{a.x}, saturate, rounding) |                              \
           __nv_cvt_##name##_to_e8m0(From{a.y}, saturate, rounding) << 8;                          \
  }
__AW_TO_SCALE(float, float, float, float2, float2)
__AW_TO_SCALE(double, double, double, double2, double2)
__AW_TO_SCALE(bfloat16raw, __nv_bfloat16_raw, __nv_bfloat16, bfloat162raw, __nv_bfloat162_raw)

__ANYWARP_FLOAT_ANYWHERE __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(const unsigned char x) {
  return {__anywarp::scale_to_bfloat(x)};
}
__ANYWARP_FLOAT_ANYWHERE __nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(const unsigned short x) {
  return {__anywarp::scale_to_bfloat(x), __anywarp::scale_to_bfloat(x >> 8)};
}

#if defined(__CUDA_NO_FP8_CONVERSIONS__)
#define __AW_MEMBERS(kind, Name)
#elif defined(__CUDA_NO_FP8_CONVERSION_OPERATORS__)
#define __AW_MEMBERS(kind, Name) __ANYWARP_##kind##_CONSTRUCTORS(explicit, Name)
#else
#define __AW_MEMBERS(kind, Name)                                                                   \
  __ANYWARP_##kind##_CONSTRUCTORS(explicit, Name) __ANYWARP_##kind##_OPERATORS(explicit)
#endif
#define __AW_TYPE(kind, Name, Storage, ...)                                                        \
  struct Name {                                                                                    \
    typedef __VA_ARGS__ __codec;                                                                   \
    Storage __x;                                                                                   \
    Name() = default;                                                                              \
    __AW_MEMBERS(kind, Name)                                                                       \
  };
#define __AW_TYPES(format, ...)                                                                    \
  __AW_TYPE(BYTE, __nv_fp8_##format, __nv_fp8_storage_t, __VA_ARGS__)                              \
  __AW_TYPE(BYTE2, __nv_fp8x2_##format, __nv_fp8x2_storage_t, __VA_ARGS__)                         \
  __AW_TYPE(BYTE4, __nv_fp8x4_##format, __nv_fp8x4_storage_t, __VA_ARGS__)

__AW_TYPES(e4m3, __anywarp::byte_codec<__NV_E4M3, __anywarp::clamp::everything>)
__AW_TYPES(e5m2, __anywarp::byte_codec<__NV_E5M2, __anywarp::clamp::everything>)
__AW_TYPES(e8m0, __anywarp::scale_codec)

#undef __AW_MEMBERS
#undef __AW_TO_SCALE
#undef __AW_TYPE
#undef __AW_TYPES
