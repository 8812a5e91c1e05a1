// The error and gamma functions.
#pragma once

#include "exponential.h"
#include "logarithm.h"
#include "trigonometry.h"

GENERIC T erf(T x) {
  // From here on the result rounds to 1.
  T a = at_most(abs(x), T(is_single<T> ? 4 : 6));
  T near = mad(a, polynomial(a * a, Fitted<T>::erf), a);
  T far = 1 - exp(polynomial(a - 1, Fitted<T>::log_erfc));
  return copysign(select(a < 1, near, far), x);
}

// erfcx(a), normalised, for a finite a >= 0.
GENERIC Pair<T> positive_erfcx(T a) {
  T q = (exact_sum(a, T(-3)) / exact_sum(at_most(a, T(0x1p100)), T(3))).sum();
  Pair<T> above =
      ordered_sum(T(0.5), polynomial(select(a > T(0x1p100), T(1), q), Fitted<T>::erfcx) / 2);
  return normalised(above / exact_sum(a, T(0.5)));
}

// Far enough out that the tail vanishes, and near enough that the square is finite.
GENERIC T bounded_magnitude(T x) { return at_most(abs(x), T(64)); }

// erfc(a) / 2^halvings, given a^2 apart, since the result is most sensitive to it.
GENERIC T positive_erfc(T a, Pair<T> square, int halvings) {
  Scaled<T> gaussian = precise_exp(-square);
  return Scaled<T>{gaussian.fraction * positive_erfcx(a), gaussian.exponent - halvings}.value();
}

GENERIC T erfc(T x) {
  T a = bounded_magnitude(x), tail = positive_erfc(a, exact_product(a, a), 0);
  return select(x == 0, T(1), select(x < 0, 2 - tail, tail));
}

GENERIC T normcdf(T x) {
  T a = bounded_magnitude(x);
  T tail = positive_erfc(a * T(0.70710678118654752), exact_product(a, a / 2), 1);
  return select(x == 0, T(0.5), select(x > 0, 1 - tail, tail));
}

GENERIC T erfcx(T x) {
  T a = bounded_magnitude(x),
    mirrored = select(is_finite(x), positive_erfcx(abs(x)).high, 1 / abs(x));
  return select(x == 0, T(1),
                select(x < 0, 2 * precise_exp(exact_product(a, a)).value() - mirrored, mirrored));
}

// erfinv(x), given also 1 - |x|, which near the ends is the more exact of the two.
GENERIC T inverse_erf(T x, T gap) {
  T w = -log(gap * (2 - gap));
  T central = mad(x, polynomial(w, Fitted<T>::central_erfinv), x);
  T s = sqrt(-log(gap)), outer = s + polynomial(1 / sqrt(s) - T(0.5), Fitted<T>::outer_erfinv);
  return copysign(select(w < 4, central, outer), x);
}

GENERIC T erfinv(T x) { return inverse_erf(x, 1 - abs(x)); }
GENERIC T erfcinv(T x) { return inverse_erf(1 - x, at_most(x, 2 - x)); }
GENERIC T normcdfinv(T x) { return 0 - T(1.4142135623730950488) * erfcinv(2 * x); }

// The number e^exponent * factor.
template <class T> struct Gamma {
  Pair<T> exponent, factor;
};

// For a from 8 up, by Stirling's series.
GENERIC Pair<T> large_lgamma(T a) {
  Pair<T> main = exact_sum(a, T(-0.5)) * (precise_log(a) + Pair<T>{-1});
  T series = polynomial(1 / (a * a), Fitted<T>::stirling) / a;
  Pair<T> sum = main + (Fitted<T>::stirling_offset.pair() + Pair<T>{series});
  return select(is_finite(main.high), sum, Pair<T>{infinity<T>});
}

// For an x that is finite, not tiny and not a pole.
GENERIC Gamma<T> gamma(T x) {
  T a = abs(x), n = rint(a), t = a - n;
  // Below 8, step to Gamma(2 + t) by Gamma(a + 1) = a Gamma(a).
  Pair<T> exponent = normalised(times<T>({t}, Fitted<T>::lgamma_slope)) +
                     Pair<T>{t * t * polynomial(t, Fitted<T>::lgamma)};
  Pair<T> rising = select(n == 0, Pair<T>{a} * ordered_sum(T(1), a), Pair<T>{a});
  Pair<T> factor = select(n < 2, Pair<T>{1} / rising, Pair<T>{1});
#pragma nounroll
  for (T step = 2; step < 8; step++)
    factor = factor * Pair<T>{select((step < n) & (a < 8), t + step, T(1))};
  exponent = select(a < 8, exponent, large_lgamma(a));
  // Gamma(-a) is -pi / (a sin(pi a) Gamma(a)).
  Pair<T> reflected = -Fitted<T>::pi.pair() / (exact_product(a, sinpi(a)) * factor);
  return {select(x < 0, -exponent, exponent), select(x < 0, reflected, factor)};
}

// Here Gamma(x) rounds to 1/x.
GENERIC bool is_near_zero(T x) { return abs(x) < power_of_two<T>(-precision<T> - 2); }
GENERIC bool is_negative_integer(T x) { return (x < 0) & is_whole(x); }

GENERIC T tgamma(T x) {
  // The result has overflowed long before this bound.
  auto [exponent, factor] = gamma(at_most(x, T(200)));
  Scaled<T> power = precise_exp(normalised(exponent));
  T value = Scaled<T>{power.fraction * factor, power.exponent}.value();
  return select(is_near_zero(x), 1 / x,
                select(is_negative_integer(x) | (x != x), not_a_number<T>, value));
}

GENERIC T lgamma(T x) {
  auto [exponent, factor] = gamma(x);
  Pair<T> log = precise_log(abs(select(is_near_zero(x), x, factor.high)));
  T value = (exponent + Pair<T>{log.high, log.low + factor.low / factor.high}).sum();
  bool infinite =
      (x == 0) | is_negative_integer(x) | (abs(x) == infinity<T>) | (exponent.high == infinity<T>);
  return select(x != x, x,
                select(infinite, infinity<T>, select(is_near_zero(x), -log.high, value)));
}

// The sign of Gamma(x). OpenCL wants 0 at the poles.
GENERIC i32 lgamma_sign(T x) {
  bool unsigned_result = (x == 0) | is_negative_integer(x) | (x != x);
  return select(unsigned_result, 0, select((x < 0) & is_odd(floor(x)), -1, 1));
}
