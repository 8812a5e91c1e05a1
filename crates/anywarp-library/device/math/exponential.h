// Exponentials and hyperbolic functions, all from e^x = 2^n e^r with |r| about ln(2)/2 at most.
#pragma once

#include "fitted.h"

// Beyond this e^x overflows or vanishes, even beside a modest factor; within it `scale` works.
template <class T> constexpr T exp_limit = is_single<T> ? 160 : 1200;

// The number fraction * 2^exponent, with an exponent as `scale` takes it.
template <class T> struct Scaled {
  Pair<T> fraction;
  Bits<T> exponent;
  T value() const { return scale(fraction.sum(), exponent); }
};

// e^r - 1.
GENERIC Pair<T> reduced_expm1(Pair<T> r) {
  T sum = r.sum();
  return {r.high, mad(sum * sum, polynomial(sum, Fitted<T>::precise_exp), r.low)};
}

GENERIC T reduced_exp(Pair<T> r) {
  T sum = r.sum(), tail = polynomial(sum, Fitted<T>::exp);
  if constexpr (is_single<T>)
    return mad(mad(tail, sum, T(1)), sum, T(1));
  else
    return 1 + (r.high + mad(sum * sum, tail, r.low));
}

GENERIC Rounded<T> halvings(T x) { return round_product(x, Fitted<T>::log2_e.value); }

// x - n * step, whose high part is exact.
GENERIC Pair<T> reduce(T x, T n, Constant<T> step) {
  return {mad(n, -step.head, x), n * -step.tail};
}

// e^x to a fraction of an ulp, for a normalised x. Where x.high is out of range, x.low is not read.
GENERIC Scaled<T> precise_exp(Pair<T> x) {
  T high = clamp(x.high, -exp_limit<T>, exp_limit<T>);
  Rounded<T> n = halvings(high);
  Pair<T> r = reduce(high, n.value, Fitted<T>::ln2);
  Pair<T> excess = reduced_expm1<T>({r.high, r.low + select(high == x.high, x.low, T(0))});
  Pair<T> sum = ordered_sum(T(1), excess.high);
  return {ordered_sum(sum.high, sum.low + excess.low), n.bits};
}

GENERIC T exp(T x) {
  // At this bound `scale` multiplies by exact zeros. Underflow is slow on some processors, and
  // masked softmaxes are full of large negative arguments.
  constexpr T vanished = -2 * Format<T>::bias * Fitted<T>::ln2.value;
  x = clamp(x, vanished, exp_limit<T>);
  Rounded<T> n = halvings(x);
  Pair<T> r = reduce(x, n.value, Fitted<T>::ln2);
  // Single precision reads only the sum, and can have it in one step.
  if constexpr (is_single<T>)
    r = {mad(n.value, -Fitted<T>::ln2.tail, r.high), -0.0f};
  return scale(reduced_exp(r), n.bits);
}

GENERIC T exp2(T x) {
  x = clamp(x, -exp_limit<T>, exp_limit<T>);
  Rounded<T> n = round_product(x, T(1));
  Pair<T> r = times<T>({x - n.value}, Fitted<T>::ln2);
  if constexpr (is_single<T>)
    r = {(x - n.value) * Fitted<T>::ln2.value, -0.0f};
  return scale(reduced_exp(r), n.bits);
}

// Precise, so that a power of ten which T holds is exact.
GENERIC T exp10(T x) {
  x = clamp(x, -exp_limit<T>, exp_limit<T>);
  return precise_exp(normalised(times<T>({x}, Fitted<T>::ln10))).value();
}

// 2^-n, or something as negligible where n is large.
GENERIC T vanishing_power(T n) {
  return power_of_two<T>(-i16(round_product(at_most(n, T(100)), T(1)).bits));
}

// 2^n ((1 - 2^-n) + (e^r - 1)).
GENERIC T expm1(T x) {
  T bounded = clamp(x, T(-40), exp_limit<T>);
  Rounded<T> n = halvings(bounded);
  Pair<T> excess = reduced_expm1(reduce(bounded, n.value, Fitted<T>::ln2));
  T fraction = (exact_sum(T(1), -vanishing_power(n.value)) + excess).sum();
  return select(x == 0, x, scale(fraction, n.bits));
}

// (e^x + sign * e^-x) / 2, for x >= 0.
GENERIC T half_sum_of_exponentials(T x, T sign) {
  Scaled<T> rising = precise_exp<T>({x});
  T inverse = 1 / rising.fraction.high;
  T falling = sign * inverse * vanishing_power(2 * halvings(at_most(x, exp_limit<T>)).value);
  Pair<T> sum = rising.fraction + Pair<T>{falling, -falling * inverse * rising.fraction.low};
  return scale(sum.sum(), rising.exponent - 1);
}

GENERIC T cosh(T x) { return half_sum_of_exponentials(abs(x), T(1)); }

// x + x^3 P(x^2).
template <class T, int N> INLINE T odd_series(T x, const T (&coefficients)[N]) {
  return mad(x * x * polynomial(x * x, coefficients), x, x);
}

GENERIC T sinh(T x) {
  T a = abs(x);
  return copysign(select(a < 1, odd_series(a, Fitted<T>::sinh), half_sum_of_exponentials(a, T(-1))),
                  x);
}

GENERIC T tanh(T x) {
  T a = at_most(abs(x), T(20));
  return copysign(select(a < T(0.75), odd_series(a, Fitted<T>::tanh), 1 - 2 / (exp(2 * a) + 1)), x);
}
