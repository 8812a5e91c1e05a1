#pragma once
// Programs test these.
#define __CUDA_FP4_H__
#define __CUDA_FP4_TYPES_EXIST__

#include "cuda_fp8.h"

typedef unsigned char __nv_fp4_storage_t;
typedef unsigned char __nv_fp4x2_storage_t;
typedef unsigned short __nv_fp4x4_storage_t;
typedef enum __nv_fp4_interpretation_t { __NV_E2M1 } __nv_fp4_interpretation_t;

namespace __anywarp {
// The magnitudes are 0, 0.5, 1, 1.5, 2, 3, 4 and 6. Any larger one gives 6, and NaN gives +6.
__ANYWARP_ANYWHERE unsigned char encode_nibble(float x, cudaRoundMode rounding) {
  float size = __builtin_fminf(__builtin_fabsf(x), 6);
  float steps = size < 2 ? 2 * size : size < 4 ? size : size / 2;
  float whole = __builtin_floorf(steps), rest = steps - whole;
  unsigned code = (unsigned)whole + (size < 2 ? 0 : size < 4 ? 2 : 4);
  code += rounding == cudaRoundNearest && (rest > 0.5f || (rest == 0.5f && code % 2));
  return code | (x == x && __builtin_signbit(x) ? 8 : 0);
}

struct nibble_codec {
  template <class _From>
  static __ANYWARP_ANYWHERE unsigned char encode(_From x, cudaRoundMode mode = cudaRoundNearest) {
    return encode_nibble(to_odd(x), mode);
  }
  template <class _Pair>
  static __ANYWARP_ANYWHERE unsigned char encode_pair(_Pair a, cudaRoundMode mode = cudaRoundNearest) {
    return encode(a.x, mode) | encode(a.y, mode) << 4;
  }
  static __ANYWARP_ANYWHERE float decode(unsigned char code) {
    float size = (0xc8643210u >> 4 * (code & 7) & 15) * 0.5f;
    return code & 8 ? -size : size;
  }
  static __ANYWARP_ANYWHERE float2 decode_pair(unsigned char codes) {
    return {decode(codes), decode(codes >> 4)};
  }
};
} // namespace __anywarp

#define __AW_TO_FP4(name, From, Value, pair_name, Pair, PairValue)                                 \
  __ANYWARP_FLOAT_ANYWHERE unsigned char __nv_cvt_##name##_to_fp4(                                 \
      const From x, const __nv_fp4_interpretation_t, const cudaRoundMode rounding) {               \
    return __anywarp::nibble_codec::encode(Value(x), rounding);                                    \
  }                                                                                                \
  __ANYWARP_FLOAT_ANYWHERE unsigned char __nv_cvt_##pair_name##_to_fp4x2(                          \
      const Pair x, const __nv_fp4_interpretation_t, const cudaRoundMode rounding) {               \
    return __anywarp::nibble_codec::encode_pair(PairValue(x), rounding);                           \
  }
__AW_TO_FP4(float, float, float, float2, float2, float2)
__AW_TO_FP4(double, double, double, double2, double2, double2)
__AW_TO_FP4(halfraw, __half_raw, __half, halfraw2, __half2_raw, __half2)
__AW_TO_FP4(bfloat16raw, __nv_bfloat16_raw, __nv_bfloat16, bfloat16raw2, __nv_bfloat162_raw, __nv_bfloat162)
#undef __AW_TO_FP4

__ANYWARP_FLOAT_ANYWHERE __half_raw __nv_cvt_fp4_to_halfraw(const unsigned char x,
                                                            const __nv_fp4_interpretation_t) {
  return __float2half(__anywarp::nibble_codec::decode(x));
}
__ANYWARP_FLOAT_ANYWHERE __half2_raw __nv_cvt_fp4x2_to_halfraw2(const unsigned char x,
                                                                const __nv_fp4_interpretation_t) {
  return __float22half2_rn(__anywarp::nibble_codec::decode_pair(x));
}

#define __AW_TYPE(kind, Name, Storage)                                                             \
  struct Name {                                                                                    \
    typedef __anywarp::nibble_codec __codec;                                                       \
    Storage __x;                                                                                   \
    Name() = default;                                                                              \
    __ANYWARP_##kind##_CONSTRUCTORS(explicit, Name) __ANYWARP_##kind##_OPERATORS(explicit)         \
  };
__AW_TYPE(BYTE, __nv_fp4_e2m1, __nv_fp4_storage_t)
__AW_TYPE(BYTE2, __nv_fp4x2_e2m1, __nv_fp4x2_storage_t)
__AW_TYPE(BYTE4, __nv_fp4x4_e2m1, __nv_fp4x4_storage_t)
#undef __AW_TYPE
