// Powers, roots and Euclidean norms.
#pragma once

#include "exponential.h"
#include "logarithm.h"

// a^y for a >= 0 and y != 0, from `exponent`, which is y log(a) where a is positive and finite.
GENERIC T power_from_exponent(T a, T y, Pair<T> exponent) {
  T edge = select((a == 0) == (y < 0), infinity<T>, T(0));
  T value = select(is_finite_non_zero(a), precise_exp(exponent).value(), edge);
  return select(__builtin_isunordered(a, y), a + y, value);
}

// |x|^y. Where y is a constant 1 or 2, all but the exact answer folds away.
GENERIC T power_of_magnitude(T x, Pair<T> y) {
  // A larger exponent changes no result, and an infinite one would spoil the product.
  constexpr T huge = 0x1p80;
  T a = abs(x);
  T value =
      power_from_exponent(a, y.high, precise_log(a) * Pair<T>{clamp(y.high, -huge, huge), y.low});
  return select(y.high == 2, a * a, select(y.high == 1, a, select(y.high == 0, T(1), value)));
}

GENERIC T pow(T x, T y) {
  T value = negate_if(has_sign(x) & is_odd(y), power_of_magnitude<T>(x, {y}));
  bool complex = (x < 0) & is_finite(x) & !is_whole(y);
  return select(x == 1, T(1), select(complex, not_a_number<T>, value));
}

GENERIC T powr(T x, T y) {
  bool indeterminate = ((y == 0) & !is_finite_non_zero(x)) | ((x == 1) & !is_finite(y));
  return select((x < 0) | indeterminate, not_a_number<T>, power_of_magnitude<T>(x, {y}));
}

GENERIC Pair<T> exactly(i32 n) { return ordered_sum(T(n & -256), T(n & 255)); }

GENERIC T pown(T x, i32 n) {
  return negate_if(has_sign(x) & n, power_of_magnitude(x, exactly<T>(n)));
}

GENERIC T rootn(T x, i32 n) {
  Pair<T> y = exactly<T>(n);
  T value =
      negate_if(has_sign(x) & n, power_from_exponent(abs(x), y.high, precise_log(abs(x)) / y));
  return select((n == 0) | ((x < 0) & !(n & 1)), not_a_number<T>, value);
}

GENERIC T rsqrt(T x) { return 1 / sqrt(x); }

// |x| is 8^thirds * m, and `root` is the cube root of m to a third of T's bits.
template <class T> struct CubeRoot {
  T m, root;
  Bits<T> thirds;
};

GENERIC CubeRoot<T> estimate_cube_root(T x) {
  Decomposed<T> parts = decompose(abs(x), T(0.70710678118654752));
  Rounded<T> thirds = round_product(to_float<T>(parts.exponent), T(1.0 / 3));
  T m = parts.fraction * power_of_two<T>(i16(parts.exponent - 3 * thirds.bits));
  T root = polynomial(m, Fitted<f32>::cbrt);
  if constexpr (!is_single<T>)
    root = mad(root, T(2), m / (root * root)) * T(1.0 / 3);
  return {m, root, thirds.bits};
}

// Both correct the estimate by the binomial series, in its exactly known residual t.
GENERIC T cbrt(T x) {
  static constexpr T series[] = {1.0 / 3, -1.0 / 9, 5.0 / 81, -10.0 / 243};
  auto [m, root, thirds] = estimate_cube_root(x);
  T y = upper_third(root), cube = y * y * y, t = (m - cube) / cube;
  T value = mad(y * t, polynomial(t, series), y) * power_of_two<T>(i16(thirds));
  return select(is_finite_non_zero(x), copysign(value, x), x);
}

GENERIC T rcbrt(T x) {
  static constexpr T series[] = {-1.0 / 3, 2.0 / 9, -14.0 / 81, 35.0 / 243};
  auto [m, root, thirds] = estimate_cube_root(x);
  T y = upper_third(1 / root);
  Pair<T> near_one = exact_product(m, y * y * y);
  T t = (near_one.high - 1) + near_one.low;
  T value = mad(y * t, polynomial(t, series), y) * power_of_two<T>(-i16(thirds));
  return select(is_finite_non_zero(x), copysign(value, x), 1 / x);
}

// A power of two near the largest magnitude among some coordinates, and its reciprocal. An infinite
// coordinate decides a norm even beside a NaN.
template <class T> struct NormScale {
  T unit, inverse;
  bool infinite;
};

template <class T, class... Ts> INLINE NormScale<T> norm_scale(Ts... x) {
  T largest = least_normal<T>;
  ((largest = at_least(largest, abs(x))), ...);
  T unit = binade(at_most(largest, 1 / least_normal<T>));
  return {unit, from_bits<T>(2 * to_bits(T(1)) - to_bits(unit)), largest == infinity<T>};
}

template <class T, class... Ts> INLINE T norm(T first, Ts... rest) {
  auto [unit, inverse, infinite] = norm_scale<T>(first, rest...);
  T sum = (first * inverse) * (first * inverse);
  ((sum = mad(rest * inverse, rest * inverse, sum)), ...);
  return select(infinite, infinity<T>, sqrt(sum) * unit);
}

template <class T, class... Ts> INLINE T reciprocal_norm(Ts... x) {
  auto [unit, inverse, infinite] = norm_scale<T>(x...);
  Pair<T> sum = (exact_product(x * inverse, x * inverse) + ...);
  T y = rsqrt(sum.high);
  Pair<T> near_one = exact_product(y, y) * sum;
  T value = mad(y / 2, (1 - near_one.high) - near_one.low, y) * inverse;
  return select(infinite, T(0), select(sum.high == 0, infinity<T>, value));
}

GENERIC T hypot(T x, T y) { return norm(x, y); }
GENERIC T rhypot(T x, T y) { return reciprocal_norm<T>(x, y); }
GENERIC T norm4d(T x, T y, T z, T w) { return norm(x, y, z, w); }
GENERIC T rnorm4d(T x, T y, T z, T w) { return reciprocal_norm<T>(x, y, z, w); }
