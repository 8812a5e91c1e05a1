// The 8-bit floats: their encodings, and macros that define their types under a vendor's names.
#pragma once

#include "bfloat16.h"

namespace __anywarp {

// In the order of both vendors' enumerations. A `fnuz` format has no infinity or negative zero, and
// its NaN is 0x80. e4m3 has no infinity either.
enum byte_format { e4m3, e5m2, e4m3_fnuz, e5m2_fnuz };

// Whether the largest finite value replaces none of the larger ones, the finite ones, or all.
enum class clamp { nothing, finite, everything };

struct byte_layout {
  bool is_fnuz;
  unsigned fraction_bits, bias, largest;

  __ANYWARP_ANYWHERE byte_layout(int format)
      : is_fnuz(format >= e4m3_fnuz), fraction_bits(format % 2 ? 2 : 3),
        bias((format % 2 ? 15 : 7) + is_fnuz),
        largest(is_fnuz ? 0x7f : format == e4m3 ? 0x7e : 0x7b) {}
};

__host__ __device__ unsigned short to_e4m3x2(float, float) __asm__("llvm.nvvm.ff.to.e4m3x2.rn");
__host__ __device__ unsigned short to_e5m2x2(float, float) __asm__("llvm.nvvm.ff.to.e5m2x2.rn");
__host__ __device__ __anywarp_half2 from_e4m3x2(short) __asm__("llvm.nvvm.e4m3x2.to.f16x2.rn");
// From sm_90 on: sm_89 has them only in a later PTX than its default.
#define __AW_IS_SM(version) __anywarp_target_is(__ANYWARP_NVIDIA, version)
#define __AW_HAS_INSTRUCTIONS                                                                      \
  __AW_IS_SM(0) && !__AW_IS_SM(75) && !__AW_IS_SM(80) && !__AW_IS_SM(86) && !__AW_IS_SM(87) &&     \
      !__AW_IS_SM(88) && !__AW_IS_SM(89)

__ANYWARP_ANYWHERE unsigned char encode_byte(float x, int format, clamp limit) {
  if (__AW_HAS_INSTRUCTIONS && format <= e5m2 && limit == clamp::everything)
    return format == e4m3 ? to_e4m3x2(0, x) : to_e5m2x2(0, x);
  byte_layout to(format);
  unsigned bits = __builtin_bit_cast(unsigned, x), size = bits & 0x7fffffff;
  unsigned dropped = 23 - to.fraction_bits, least_normal = (128 - to.bias) << 23;
  unsigned rounded = size + (1u << (dropped - 1)) - 1 + (size >> dropped & 1);
  unsigned normal = (rounded - least_normal + (1 << 23)) >> dropped;
  // The last bit of this float is worth the least subnormal, so adding to it does the rounding.
  unsigned anchor = least_normal + (dropped << 23);
  float sum = __builtin_fabsf(x) + __builtin_bit_cast(float, anchor);
  unsigned code = size < least_normal ? __builtin_bit_cast(unsigned, sum) - anchor : normal;
  bool clamps = limit == clamp::everything || (limit == clamp::finite && size < 0x7f800000);
  code = __builtin_elementwise_min(code, to.largest + !clamps);
  unsigned sign = to.is_fnuz && code == 0 ? 0 : bits >> 24 & 0x80;
  return size > 0x7f800000 ? 0x7f + to.is_fnuz : code | sign;
}

__ANYWARP_ANYWHERE unsigned short encode_bytes(float low, float high, int format, clamp limit) {
  if (__AW_HAS_INSTRUCTIONS && format <= e5m2 && limit == clamp::everything)
    return format == e4m3 ? to_e4m3x2(high, low) : to_e5m2x2(high, low);
  return encode_byte(low, format, limit) | encode_byte(high, format, limit) << 8;
}

// Exact, since a half holds every value of all four formats.
__ANYWARP_ANYWHERE _Float16 decode_byte(unsigned char code, int format) {
  if (format == e5m2)
    return __builtin_bit_cast(_Float16, (unsigned short)(code << 8));
  if (__AW_HAS_INSTRUCTIONS && format == e4m3)
    return from_e4m3x2(code).x;
  byte_layout from(format);
  unsigned size = code & 0x7f;
  bool is_nan = from.is_fnuz ? code == 0x80 : size == 0x7f;
  // The fields are moved into a half's, and a product mends the bias. e5m2_fnuz is halved
  // as an integer instead, since its top exponent would make an infinity.
  unsigned moved = size << (10 - from.fraction_bits);
  if (format == e5m2_fnuz)
    moved = moved >= 0x800 ? moved - 0x400 : moved / 2;
  unsigned short scaled = is_nan ? 0x7fff : (code & 0x80) << 8 | moved;
  _Float16 scale = format == e4m3 ? 256 : format == e4m3_fnuz ? 128 : 1;
  return __builtin_bit_cast(_Float16, scaled) * scale;
}

__ANYWARP_ANYWHERE __anywarp_half2 decode_bytes(unsigned short codes, int format) {
  if (__AW_HAS_INSTRUCTIONS && format == e4m3)
    return from_e4m3x2(codes);
  return __anywarp_half2{decode_byte(codes, format), decode_byte(codes >> 8, format)};
}

__ANYWARP_ANYWHERE float to_odd(__half x) { return x.__native(); }
__ANYWARP_ANYWHERE float to_odd(__ANYWARP_BFLOAT() x) { return x.__native(); }

// How the members of a type convert. `_Limit` applies to its constructors.
template <int _Format, clamp _Limit> struct byte_codec {
  template <class _From> static __ANYWARP_ANYWHERE unsigned char encode(_From x) {
    return encode_byte(to_odd(x), _Format, _Limit);
  }
  template <class _Pair> static __ANYWARP_ANYWHERE unsigned short encode_pair(_Pair a) {
    return encode_bytes(to_odd(a.x), to_odd(a.y), _Format, _Limit);
  }
  static __ANYWARP_ANYWHERE float decode(unsigned char code) { return decode_byte(code, _Format); }
  static __ANYWARP_ANYWHERE float2 decode_pair(unsigned short codes) {
    __anywarp_half2 both = decode_bytes(codes, _Format);
    return {(float)both.x, (float)both.y};
  }
};

} // namespace __anywarp

#undef __AW_HAS_INSTRUCTIONS
#undef __AW_IS_SM

// The conversion functions, such as __nv_cvt_float_to_fp8 for the vendor `nv`.
#define __ANYWARP_BYTE_ENCODERS(vendor, limit, name, From, Value, pair_name, Pair, PairValue)      \
  __ANYWARP_FLOAT_ANYWHERE unsigned char __##vendor##_cvt_##name##_to_fp8(                         \
      const From x, const __##vendor##_saturation_t saturate,                                      \
      const __##vendor##_fp8_interpretation_t format) {                                            \
    return __anywarp::encode_byte(__anywarp::to_odd(Value(x)), format,                             \
                                  saturate ? limit : __anywarp::clamp::nothing);                   \
  }                                                                                                \
  __ANYWARP_FLOAT_ANYWHERE unsigned short __##vendor##_cvt_##pair_name##_to_fp8x2(                 \
      const Pair x, const __##vendor##_saturation_t saturate,                                      \
      const __##vendor##_fp8_interpretation_t format) {                                            \
    PairValue a = x;                                                                               \
    return __anywarp::encode_bytes(__anywarp::to_odd(a.x), __anywarp::to_odd(a.y), format,         \
                                   saturate ? limit : __anywarp::clamp::nothing);                  \
  }
#define __ANYWARP_BYTE_FUNCTIONS(vendor, limit)                                                    \
  typedef unsigned char __##vendor##_fp8_storage_t;                                                \
  typedef unsigned short __##vendor##_fp8x2_storage_t;                                             \
  typedef unsigned __##vendor##_fp8x4_storage_t;                                                   \
  __ANYWARP_BYTE_ENCODERS(vendor, limit, float, float, float, float2, float2, float2)              \
  __ANYWARP_BYTE_ENCODERS(vendor, limit, double, double, double, double2, double2, double2)        \
  __ANYWARP_BYTE_ENCODERS(vendor, limit, halfraw, __half_raw, __half, halfraw2, __half2_raw,       \
                          __half2)                                                                 \
  __ANYWARP_BYTE_ENCODERS(vendor, limit, bfloat16raw, __ANYWARP_BFLOAT(_raw), __ANYWARP_BFLOAT(),  \
                          bfloat16raw2, __ANYWARP_BFLOAT(2_raw), __ANYWARP_BFLOAT(2))              \
  __ANYWARP_FLOAT_ANYWHERE __half_raw __##vendor##_cvt_fp8_to_halfraw(                             \
      const unsigned char x, const __##vendor##_fp8_interpretation_t format) {                     \
    return __builtin_bit_cast(__half_raw, __anywarp::decode_byte(x, format));                      \
  }                                                                                                \
  __ANYWARP_FLOAT_ANYWHERE __half2_raw __##vendor##_cvt_fp8x2_to_halfraw2(                         \
      const unsigned short x, const __##vendor##_fp8_interpretation_t format) {                    \
    return __builtin_bit_cast(__half2_raw, __anywarp::decode_bytes(x, format));                    \
  }

// Members. `how` is `explicit` or nothing, and the type has a member type __codec.
#define __ANYWARP_BYTE_FROM(how, Name, From)                                                       \
  how __ANYWARP_ANYWHERE Name(const From x) : __x(__codec::encode(x)) {}
#define __ANYWARP_BYTE_TO(how, To, convert)                                                        \
  how __ANYWARP_ANYWHERE operator To() const { return convert(__codec::decode(__x)); }

#define __ANYWARP_BYTE_TO_INTEGER(how, To) __ANYWARP_BYTE_TO(how, To, __anywarp::to_integer<To>)
// clang-format off
#define __ANYWARP_BYTE_CONSTRUCTORS(...)                                                           \
  __ANYWARP_BYTE_FROM(__VA_ARGS__, __half) __ANYWARP_BYTE_FROM(__VA_ARGS__, __ANYWARP_BFLOAT())    \
  __ANYWARP_BYTE_FROM(__VA_ARGS__, float) __ANYWARP_BYTE_FROM(__VA_ARGS__, double)                 \
  __ANYWARP_BYTE_FROM(__VA_ARGS__, short) __ANYWARP_BYTE_FROM(__VA_ARGS__, unsigned short)         \
  __ANYWARP_BYTE_FROM(__VA_ARGS__, int) __ANYWARP_BYTE_FROM(__VA_ARGS__, unsigned)                 \
  __ANYWARP_BYTE_FROM(__VA_ARGS__, long) __ANYWARP_BYTE_FROM(__VA_ARGS__, unsigned long)           \
  __ANYWARP_BYTE_FROM(__VA_ARGS__, long long) __ANYWARP_BYTE_FROM(__VA_ARGS__, unsigned long long)
#define __ANYWARP_BYTE_OPERATORS(how)                                                              \
  __ANYWARP_BYTE_TO(how, __half, __float2half)                                                     \
  __ANYWARP_BYTE_TO(how, __ANYWARP_BFLOAT(), __float2bfloat16)                                     \
  __ANYWARP_BYTE_TO(how, float, ) __ANYWARP_BYTE_TO(how, double, ) __ANYWARP_BYTE_TO(how, bool, )  \
  __ANYWARP_BYTE_TO_INTEGER(how, char)                                                             \
  __ANYWARP_BYTE_TO_INTEGER(how, signed char) __ANYWARP_BYTE_TO_INTEGER(how, unsigned char)        \
  __ANYWARP_BYTE_TO_INTEGER(how, short) __ANYWARP_BYTE_TO_INTEGER(how, unsigned short)             \
  __ANYWARP_BYTE_TO_INTEGER(how, int) __ANYWARP_BYTE_TO_INTEGER(how, unsigned)                     \
  __ANYWARP_BYTE_TO_INTEGER(how, long) __ANYWARP_BYTE_TO_INTEGER(how, unsigned long)               \
  __ANYWARP_BYTE_TO_INTEGER(how, long long) __ANYWARP_BYTE_TO_INTEGER(how, unsigned long long)
// clang-format on

#define __ANYWARP_BYTE2_FROM(how, Name, From)                                                      \
  how __ANYWARP_ANYWHERE Name(const From a) : __x(__codec::encode_pair(a)) {}
#define __ANYWARP_BYTE2_CONSTRUCTORS(...)                                                          \
  __ANYWARP_BYTE2_FROM(__VA_ARGS__, __half2)                                                       \
  __ANYWARP_BYTE2_FROM(__VA_ARGS__, __ANYWARP_BFLOAT(2))                                           \
  __ANYWARP_BYTE2_FROM(__VA_ARGS__, float2) __ANYWARP_BYTE2_FROM(__VA_ARGS__, double2)
#define __ANYWARP_BYTE2_OPERATORS(how)                                                             \
  how __ANYWARP_ANYWHERE operator float2() const { return __codec::decode_pair(__x); }             \
  how __ANYWARP_ANYWHERE operator __half2() const {                                                \
    return __float22half2_rn(__codec::decode_pair(__x));                                           \
  }                                                                                                \
  explicit __ANYWARP_ANYWHERE operator __ANYWARP_BFLOAT(2)() const {                               \
    return __float22bfloat162_rn(__codec::decode_pair(__x));                                       \
  }

#define __ANYWARP_BYTE4_FROM(how, Name, parameters, low, high)                                     \
  how __ANYWARP_ANYWHERE Name parameters                                                           \
      : __x(__codec::encode_pair(low) | (unsigned)__codec::encode_pair(high) << 4 * sizeof(__x)) {}
#define __ANYWARP_BYTE4_CONSTRUCTORS(...)                                                          \
  __ANYWARP_BYTE4_FROM(__VA_ARGS__, (const __half2 a, const __half2 b), a, b)                      \
  __ANYWARP_BYTE4_FROM(__VA_ARGS__, (const __ANYWARP_BFLOAT(2) a, const __ANYWARP_BFLOAT(2) b), a, \
                       b)                                                                          \
  __ANYWARP_BYTE4_FROM(__VA_ARGS__, (const float4 a), make_float2(a.x, a.y), make_float2(a.z, a.w))\
  __ANYWARP_BYTE4_FROM(__VA_ARGS__, (const double4 a), make_double2(a.x, a.y),                     \
                       make_double2(a.z, a.w))
#define __ANYWARP_BYTE4_OPERATORS(how)                                                             \
  how __ANYWARP_ANYWHERE operator float4() const {                                                 \
    float2 low = __codec::decode_pair(__x), high = __codec::decode_pair(__x >> 4 * sizeof(__x));   \
    return {low.x, low.y, high.x, high.y};                                                         \
  }
