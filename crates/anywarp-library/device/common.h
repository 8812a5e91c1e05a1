// Scalar types, their formats, and the exact operations on them.
//
// Code in this folder runs on 32 lanes at once. It computes both sides and picks with `select`, and
// branches only for cases that are `rarely` met. It has no undefined behaviour for any argument.
#pragma once

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long;
using u64 = unsigned long;
using f16 = _Float16;
using f32 = float;
using f64 = double;

// `&` and `|` on conditions are meant: `&&` and `||` are branches.
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"

#define INLINE static inline __attribute__((always_inline, unused))
#define GENERIC template <class T> INLINE
#define rarely(condition) __builtin_expect(condition, 0)

// Starts the definition of a function whose IR name is `symbol`.
#define EXPORT(result, identifier, parameters, symbol)                                             \
  result identifier parameters __asm__(symbol);                                                    \
  result identifier parameters

// Both sides are evaluated first, so this is one instruction and never a branch.
GENERIC T select(bool condition, T yes, T no) { return condition ? yes : no; }

template <class SignedBits, class UnsignedBits, int FractionBits> struct IeeeFormat {
  using Int = SignedBits;
  using Bits = UnsignedBits;
  static constexpr int width = 8 * sizeof(Bits), fraction_bits = FractionBits;
  static constexpr int bias = (1 << (width - fraction_bits - 2)) - 1;
  static constexpr Bits sign = Bits(1) << (width - 1), implicit_bit = Bits(1) << fraction_bits;
};
template <class T> struct Format;
template <> struct Format<f16> : IeeeFormat<i16, u16, 10> {};
template <> struct Format<f32> : IeeeFormat<i32, u32, 23> {};
template <> struct Format<f64> : IeeeFormat<i64, u64, 52> {};
template <class T> using Bits = typename Format<T>::Bits;
template <class T> using Int = typename Format<T>::Int;

GENERIC constexpr Bits<T> to_bits(T x) { return __builtin_bit_cast(Bits<T>, x); }
GENERIC constexpr T from_bits(Bits<T> bits) { return __builtin_bit_cast(T, bits); }
// 2^n, for n in the range of normal numbers.
GENERIC constexpr T power_of_two(Int<T> n) {
  return from_bits<T>(Bits<T>(n + Format<T>::bias) << Format<T>::fraction_bits);
}

template <class T> constexpr T infinity = T(__builtin_inf());
template <class T> constexpr T not_a_number = T(__builtin_nan(""));
template <class T> constexpr T least_normal = power_of_two<T>(1 - Format<T>::bias);

GENERIC T abs(T x) { return __builtin_elementwise_abs(x); }
GENERIC T copysign(T x, T sign) { return __builtin_elementwise_copysign(x, sign); }
GENERIC T sqrt(T x) { return __builtin_elementwise_sqrt(x); }
GENERIC T floor(T x) { return __builtin_elementwise_floor(x); }
GENERIC T trunc(T x) { return __builtin_elementwise_trunc(x); }
GENERIC T rint(T x) { return __builtin_elementwise_rint(x); }
GENERIC bool has_sign(T x) { return Int<T>(to_bits(x)) < 0; }
GENERIC bool is_finite(T x) { return abs(x) < infinity<T>; }
// These three keep a NaN in `x`.
GENERIC T at_most(T x, T high) { return select(high < x, high, x); }
GENERIC T at_least(T x, T low) { return select(low > x, low, x); }
GENERIC T clamp(T x, T low, T high) { return at_most(at_least(x, low), high); }

// Fused on some targets and not on others; callers are right either way.
GENERIC T mad(T a, T b, T c) {
#pragma clang fp contract(on)
  return a * b + c;
}

GENERIC T next_after(T x, T y) {
  T stepped = from_bits<T>(to_bits(x) + select((x < y) != has_sign(x), 1, -1));
  stepped = select(x == 0, copysign(from_bits<T>(1), y), stepped);
  return select(__builtin_isunordered(x, y), T(x + y), select(x == y, y, stepped));
}
