// HIP's older bfloat16, which is a different type from that of hip_bf16.h.
#pragma once

#include <hip/hip_runtime.h>

struct hip_bfloat16 {
  typedef __bf16 __anywarp_scalar;
  enum truncate_t { truncate };

  unsigned short data;

  hip_bfloat16() = default;
  __ANYWARP_ANYWHERE explicit hip_bfloat16(float x)
      : data(__builtin_bit_cast(unsigned short, (__bf16)x)) {}
  // A NaN stays one, even if its payload is all cut off.
  __ANYWARP_ANYWHERE explicit hip_bfloat16(float x, truncate_t)
      : data(__builtin_bit_cast(unsigned, x) >> 16 | (x != x ? 0x40 : 0)) {}
  __ANYWARP_ANYWHERE operator float() const { return __builtin_bit_cast(__bf16, data); }
  __ANYWARP_ANYWHERE hip_bfloat16 &operator=(const float &x) { return *this = hip_bfloat16(x); }
  static __ANYWARP_ANYWHERE hip_bfloat16 round_to_bfloat16(float x) { return hip_bfloat16(x); }
  static __ANYWARP_ANYWHERE hip_bfloat16 round_to_bfloat16(float x, truncate_t) {
    return hip_bfloat16(x, truncate);
  }
};

#define __AW_BINARY(op)                                                                            \
  __ANYWARP_ANYWHERE hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b) {                    \
    return hip_bfloat16((float)a op(float) b);                                                     \
  }                                                                                                \
  __ANYWARP_ANYWHERE hip_bfloat16 &operator op##=(hip_bfloat16 &a, hip_bfloat16 b) {               \
    return a = a op b;                                                                             \
  }
#define __AW_SIGNED(op)                                                                            \
  __ANYWARP_ANYWHERE hip_bfloat16 operator op(hip_bfloat16 a) { return hip_bfloat16(op(float) a); }\
  __ANYWARP_ANYWHERE hip_bfloat16 &operator op##op(hip_bfloat16 &a) { return a = (float)a op 1; }  \
  __ANYWARP_ANYWHERE hip_bfloat16 operator op##op(hip_bfloat16 &a, int) {                          \
    hip_bfloat16 old = a;                                                                          \
    return op##op a, old;                                                                          \
  }
#define __AW_TEST(op)                                                                              \
  __ANYWARP_ANYWHERE bool operator op(hip_bfloat16 a, hip_bfloat16 b) {                            \
    return (float)a op(float) b;                                                                   \
  }

// clang-format off
__AW_BINARY(+) __AW_BINARY(-) __AW_BINARY(*) __AW_BINARY(/) __AW_SIGNED(+) __AW_SIGNED(-)
__AW_TEST(==) __AW_TEST(!=) __AW_TEST(<) __AW_TEST(<=) __AW_TEST(>) __AW_TEST(>=)
// clang-format on

#undef __AW_BINARY
#undef __AW_SIGNED
#undef __AW_TEST

namespace std {
__ANYWARP_ANYWHERE constexpr bool isinf(hip_bfloat16 a) { return (a.data & 0x7fff) == 0x7f80; }
__ANYWARP_ANYWHERE constexpr bool isnan(hip_bfloat16 a) { return (a.data & 0x7fff) > 0x7f80; }
__ANYWARP_ANYWHERE constexpr bool iszero(hip_bfloat16 a) { return (a.data & 0x7fff) == 0; }
} // namespace std
