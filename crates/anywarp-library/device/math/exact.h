// The functions whose results are exact: exponents, neighbours and remainders.
#pragma once

#include "pair.h"

GENERIC T ldexp(T x, i32 n) {
  // Past this bound any fraction overflows or vanishes.
  constexpr i32 bound = Format<T>::bias + 2 * precision<T>;
  Decomposed<T> parts = decompose(abs(x), T(1));
  i32 exponent = clamp(i32(parts.exponent) + clamp(n, -2 * bound, 2 * bound), -bound, bound);
  return select(is_finite_non_zero(x), copysign(scale(parts.fraction, exponent), x), x);
}

GENERIC T frexp(T x) {
  return select(is_finite_non_zero(x), copysign(decompose(abs(x), T(1)).fraction / 2, x), x);
}

GENERIC i32 exponent_of(T x) { return decompose(abs(x), T(1)).exponent; }
GENERIC i32 frexp_exponent(T x) { return select(is_finite_non_zero(x), exponent_of(x) + 1, 0); }

GENERIC i32 ilogb(T x) {
  return select(x == 0, -__INT_MAX__ - 1, select(is_finite(x), exponent_of(x), __INT_MAX__));
}

GENERIC T logb(T x) {
  return select(x == 0, -infinity<T>, select(is_finite(x), T(exponent_of(x)), abs(x)));
}

GENERIC T nextafter(T x, T y) { return next_after(x, y); }

template <class T> struct Division {
  // The quotient is right modulo 128.
  T quotient, remainder;
};

// Long division of |x| by |y|, in digits short enough that their products are exact. The remainder
// is NaN where there is none.
GENERIC Division<T> divide_down(T x, T y) {
  bool defined = is_finite(x) & (abs(y) > 0);
  T divisor = abs(y), rest = select(defined, abs(x), not_a_number<T>), quotient = 0;
  T least_step = decompose(divisor, T(1)).fraction * power_of_two<T>(2 - precision<T> / 2);
  while (rest >= divisor) {
    T step = at_least(divisor, least_step * binade(rest)), upper = upper_half(step);
    T digit = floor(rest / step);
    rest = mad(-digit, step - upper, mad(-digit, upper, rest));
    // The division may have rounded up to the next digit.
    digit -= select(rest < 0, T(1), T(0));
    rest += select(rest < 0, step, T(0));
    quotient += at_most(step / divisor, T(128)) * (digit - 128 * floor(digit / 128));
  }
  return {quotient, rest};
}

GENERIC Division<T> divide_to_nearest(T x, T y) {
  auto [quotient, rest] = divide_down(x, y);
  bool up = (2 * rest > abs(y)) | ((2 * rest == abs(y)) & is_odd(quotient));
  return {select(up, quotient + 1, quotient), select(up, rest - abs(y), rest)};
}

GENERIC T fmod(T x, T y) { return copysign(divide_down(x, y).remainder, x); }
GENERIC T remainder(T x, T y) { return times_sign_of(divide_to_nearest(x, y).remainder, x); }

GENERIC i32 remquo_quotient(T x, T y) {
  i32 low_bits = round_product(divide_to_nearest(x, y).quotient, T(1)).bits % 128;
  return negate_if(has_sign(x) != has_sign(y), low_bits);
}
