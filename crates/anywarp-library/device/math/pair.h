// Arithmetic beyond one float's precision, and the steps that the math functions share.
//
// Exact products come from halving the factors' bits and never from fusing, so they hold on every
// target.
#pragma once

#include "../common.h"

template <class T> constexpr bool is_single = sizeof(T) == 4;
template <class T> constexpr int precision = Format<T>::fraction_bits + 1;

// The number high + low, where low is much the smaller.
template <class T> struct Pair {
  T high, low = 0;
  T sum() const { return high + low; }
  Pair operator-() const { return {-high, -low}; }
};

// A real number as value + error, and as head + tail, where head has half of T's bits.
template <class T> struct Constant {
  T value, error, head, tail;
  Pair<T> pair() const { return {value, error}; }
};

GENERIC Pair<T> select(bool condition, Pair<T> yes, Pair<T> no) {
  return {select(condition, yes.high, no.high), select(condition, yes.low, no.low)};
}

GENERIC T upper_half(T x) {
  return from_bits<T>(to_bits(x) & -(Bits<T>(1) << (precision<T> + 1) / 2));
}

// Rounds to so few bits that the cube is exact.
GENERIC T upper_third(T x) {
  constexpr Bits<T> unit = Bits<T>(1) << (precision<T> - precision<T> / 3);
  return from_bits<T>((to_bits(x) + unit / 2) & -unit);
}

// Exact if `large` is zero or is at least as large as `small`.
GENERIC Pair<T> ordered_sum(T large, T small) {
  T high = large + small;
  return {high, (large - high) + small};
}

GENERIC Pair<T> exact_sum(T x, T y) {
  T high = x + y, moved = high - x;
  return {high, (x - (high - moved)) + (y - moved)};
}

GENERIC Pair<T> exact_product(T x, T y) {
  T high = x * y, x1 = upper_half(x), x0 = x - x1, y1 = upper_half(y), y0 = y - y1;
  return {high, mad(x0, y0, mad(x0, y1, mad(x1, y0, mad(x1, y1, -high))))};
}

// Makes `high` the nearest float to the sum.
GENERIC Pair<T> normalised(Pair<T> x) { return ordered_sum(x.high, x.low); }

// Not normalised: the low part may reach half way up the high part's bits.
GENERIC Pair<T> times(Pair<T> x, Constant<T> c) {
  T upper = upper_half(x.high);
  return {upper * c.head, mad((x.high - upper) + x.low, c.value, upper * c.tail)};
}

GENERIC Pair<T> operator+(Pair<T> x, Pair<T> y) {
  Pair<T> sum = exact_sum(x.high, y.high);
  return {sum.high, sum.low + (x.low + y.low)};
}

// Multiplication and division need operands that are close to normalised.
GENERIC Pair<T> operator*(Pair<T> x, Pair<T> y) {
  Pair<T> product = exact_product(x.high, y.high);
  return {product.high, mad(x.high, y.low, mad(x.low, y.high, product.low))};
}

GENERIC Pair<T> operator/(Pair<T> x, Pair<T> y) {
  T quotient = x.high / y.high;
  Pair<T> back = exact_product(quotient, y.high);
  return {quotient, mad(-quotient, y.low, ((x.high - back.high) - back.low) + x.low) / y.high};
}

template <class T, class Coefficient, int N>
INLINE T polynomial(T x, const Coefficient (&coefficients)[N]) {
  T sum = coefficients[N - 1];
#pragma unroll
  for (int i = N - 2; i >= 0; i--)
    sum = mad(sum, x, T(coefficients[i]));
  return sum;
}

// Adding this rounds a small number to an integer, and leaves that integer in the sum's low bits.
template <class T> constexpr T rounder = T(3) * (Format<T>::implicit_bit / 2);

template <class T> struct Rounded {
  T value;
  // Only the low half of these is the integer's.
  Bits<T> bits;
};

GENERIC Rounded<T> round_product(T x, T factor) {
  T shifted = mad(x, factor, rounder<T>);
  return {shifted - rounder<T>, to_bits(shifted)};
}

// For |n| below a quarter of 2^precision. Few vector units convert 64-bit integers.
GENERIC T to_float(Int<T> n) {
  if constexpr (is_single<T>)
    return T(n);
  else
    return from_bits<T>(to_bits(rounder<T>) + n) - rounder<T>;
}

// x * 2^n with one rounding, for x near 1 and |n| a little under twice the largest exponent. Reads
// only the low half of `n`.
GENERIC T scale(T x, Bits<T> n) {
  constexpr int shift = Format<T>::fraction_bits;
  Bits<T> first = n >> 1 << shift, second = (n << shift) - first, one = to_bits(T(1));
  return x * from_bits<T>(one + first) * from_bits<T>(one + second);
}

// The number fraction * 2^exponent.
template <class T> struct Decomposed {
  T fraction;
  Int<T> exponent;
};

// Splits a positive, finite number so that its fraction is at least `least` and under twice that.
GENERIC Decomposed<T> decompose(T x, T least) {
  constexpr int shift = Format<T>::fraction_bits, bias = Format<T>::bias;
  bool subnormal = x < least_normal<T>;
  Bits<T> bits = to_bits(select(subnormal, x * Format<T>::implicit_bit, x));
  bits += to_bits(T(1)) - to_bits(least);
  return {from_bits<T>(bits % Format<T>::implicit_bit + to_bits(least)),
          Int<T>(bits >> shift) - select(subnormal, bias + shift, bias)};
}

// The power of two at or below a positive normal number; zero for a subnormal one.
GENERIC T binade(T x) { return from_bits<T>(to_bits(x) & to_bits(infinity<T>)); }

GENERIC bool is_finite_non_zero(T x) { return (x != 0) & is_finite(x); }
GENERIC bool is_whole(T x) { return trunc(x) == x; }
GENERIC bool is_odd(T x) { return is_whole(x) & (2 * trunc(x / 2) != x); }
GENERIC T negate_if(bool condition, T x) { return select(condition, -x, x); }
GENERIC T times_sign_of(T x, T sign) {
  return from_bits<T>(to_bits(x) ^ (to_bits(sign) & Format<T>::sign));
}
