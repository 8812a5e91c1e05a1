// Logarithms and inverse hyperbolic functions, all from x = 2^k (1 + f) with 1 + f within a factor
// of sqrt(2) from 1.
#pragma once

#include "fitted.h"

template <class T> struct LogArgument {
  T k, f;
};

GENERIC LogArgument<T> log_argument(T x) {
  Decomposed<T> parts = decompose(x, T(0.70710678118654752));
  return {to_float<T>(parts.exponent), parts.fraction - 1};
}

// log(1 + f) - f + f^2/2.
GENERIC T log_cubic_terms(T f) {
  if constexpr (is_single<T>) {
    return f * f * f * polynomial(f, Fitted<T>::log);
  } else {
    // log(1 + f) is 2 atanh(s), and 2s is f - f^2/2 + s f^2/2.
    T s = f / (2 + f);
    return s * mad(2 * s * s, polynomial(s * s, Fitted<T>::atanh), f * f / 2);
  }
}

// The logarithm of the argument, plus a small `correction`.
GENERIC T reduced_log(LogArgument<T> x, T correction) {
  constexpr Constant<T> ln2 = Fitted<T>::ln2;
  T small = mad(x.k, ln2.tail, log_cubic_terms(x.f) + correction);
  return mad(x.k, ln2.head, x.f + mad(x.f * x.f, T(-0.5), small));
}

// Overrides `value`, a logarithm of x, unless x is positive and finite.
GENERIC T with_log_limits(T x, T value) {
  T edge = select(x == 0, -infinity<T>, not_a_number<T>);
  return select(x > 0, select(x == infinity<T>, x, value), edge);
}

GENERIC T log(T x) { return with_log_limits(x, reduced_log(log_argument(x), T(-0.0))); }

// The logarithm to the base in which 2 and e have these logarithms.
GENERIC T log_to_base(T x, Constant<T> of_two, Constant<T> of_e) {
  auto [k, f] = log_argument(x);
  Pair<T> natural = ordered_sum(f, f * f * T(-0.5));
  Pair<T> fraction = times<T>({natural.high, natural.low + log_cubic_terms(f)}, of_e);
  Pair<T> sum = ordered_sum(k * of_two.head, fraction.high);
  return with_log_limits(x, sum.high + mad(k, of_two.tail, sum.low + fraction.low));
}

GENERIC T log2(T x) { return log_to_base(x, {1, 0, 1, 0}, Fitted<T>::log2_e); }
GENERIC T log10(T x) { return log_to_base(x, Fitted<T>::log10_2, Fitted<T>::log10_e); }

// log(1 + x) + doublings * log(2).
GENERIC T log1p(T x, T doublings = 0) {
  Pair<T> sum = exact_sum(T(1), x);
  auto [k, f] = log_argument(sum.high);
  T value = reduced_log<T>({k + doublings, select(k == 0, x, f)},
                           select(k == 0, T(0), sum.low / sum.high));
  return select(x == 0, x, with_log_limits(sum.high, value));
}

// The logarithm of a positive, finite x, normalised, with about 7 more bits than a float has or 11
// more than a double.
GENERIC Pair<T> precise_log(T x) {
  auto [k, f] = log_argument(x);
  // log(1 + f) is 2 atanh(s) + 2 atanh(d), where s has an exact cube and d is tiny.
  T s = upper_third(f / (2 + f)), square = s * s, cube = square * s, upper = upper_half(f);
  T d = mad(-s, f - upper, mad(-s, upper, f - 2 * s)) / mad(f, 1 - s, T(2));
  Pair<T> cubic = times<T>({cube}, Fitted<T>::two_thirds);
  Pair<T> fraction = ordered_sum(2 * s, cubic.high);
  Pair<T> sum = ordered_sum(k * Fitted<T>::ln2.head, fraction.high);
  T low = mad(k, Fitted<T>::ln2.tail, (sum.low + fraction.low) + cubic.low);
  low = mad(d, mad(d * d, T(2.0 / 3), T(2)), low);
  return ordered_sum(sum.high,
                     mad(cube * square, polynomial(square, Fitted<T>::precise_atanh), low));
}

// From here on x^2 + 1 is x^2, and both functions below are log(2x).
template <class T> constexpr T square_absorbs_one = power_of_two<T>(precision<T> + 2);

GENERIC T asinh(T x) {
  T a = abs(x), excess = a + a * a / (1 + sqrt(mad(a, a, T(1))));
  bool large = a > square_absorbs_one<T>;
  return copysign(log1p(select(large, a, excess), select(large, T(1), T(0))), x);
}

GENERIC T acosh(T x) {
  T t = x - 1, excess = t + sqrt(mad(t, t, 2 * t));
  bool large = x > square_absorbs_one<T>;
  T value = log1p(select(large, x, excess), select(large, T(1), T(0)));
  return select(x < 1, not_a_number<T>, value);
}

GENERIC T atanh(T x) {
  T a = abs(x), ratio = 2 * a / (1 - a);
  T value = log1p(select(a < T(0.5), mad(a, ratio, 2 * a), ratio)) / 2;
  return copysign(select(a > 1, not_a_number<T>, value), x);
}
