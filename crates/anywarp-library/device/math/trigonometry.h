// Circular functions and their inverses.
#pragma once

#include "fitted.h"

// The angle quadrant * pi/2 + rest, where |rest| is about pi/4 at most. Only the quadrant's low two
// bits count.
template <class T> struct Angle {
  Bits<T> quadrant;
  Pair<T> rest;
};

// Payne and Hanek's reduction: multiplies by just those bits of 2/pi that neither make whole turns
// nor vanish. It is a loop to keep it small, since it is inlined into every caller.
GENERIC Angle<T> reduce_huge_angle(T a) {
  constexpr int words = is_single<T> ? 3 : 6, shift = Format<T>::fraction_bits;
  u64 significand = to_bits(a) % Format<T>::implicit_bit + Format<T>::implicit_bit;
  // The table's first bit that counts is worth two quadrants, at the significand's lowest bit.
  u32 start = u32(to_bits(a) >> shift) - Format<T>::bias - shift + 30;
  u32 later = two_over_pi[start / 32 + words];
  u64 carry = 0, high = 0, low = 0;
#pragma nounroll
  for (int i = words - 1; i >= 0; i--) {
    u32 earlier = two_over_pi[start / 32 + i];
    u64 word = __builtin_elementwise_fshl(earlier, later, start);
    u64 product = u32(significand) * word + u32(carry);
    carry = (significand >> 32) * word + (product >> 32) + (carry >> 32);
    low = low >> 32 | high << 32;
    high = high >> 32 | product << 32;
    later = earlier;
  }
  // high:low is the angle in turns. Cut the signed fraction of a quadrant into three exact floats.
  constexpr int piece = is_single<T> ? 21 : 42;
  constexpr T unit = power_of_two<T>(-piece);
  u64 upper = high << 2 | low >> 62, lower = low << 2, mask = (u64(1) << piece) - 1;
  u64 after_first = upper << piece | lower >> (64 - piece);
  u64 third = is_single<T> ? upper >> 1 : lower >> 2;
  Pair<T> head = ordered_sum(to_float<T>(i64(upper) >> (64 - piece)) * unit,
                             to_float<T>(after_first >> (64 - piece)) * (unit * unit));
  Pair<T> sum = ordered_sum(head.high, to_float<T>(third & mask) * (unit * unit * unit));
  return {Bits<T>((high + (u64(1) << 61)) >> 62),
          normalised(times<T>({sum.high, sum.low + head.low}, Fitted<T>::half_pi))};
}

// For a from 0 to the reduction limit. An infinity gives NaN.
GENERIC Angle<T> reduce_modest_angle(T a) {
  constexpr auto &pieces = Fitted<T>::half_pi_pieces;
  auto [n, quadrant] = round_product(a, 1 / Fitted<T>::half_pi.value);
  Pair<T> rest = ordered_sum(mad(n, -pieces[1], mad(n, -pieces[0], a)), n * -pieces[2]);
  rest = ordered_sum(rest.high, mad(n, -pieces[3], rest.low));
  return {quadrant, {rest.high, mad(n, -pieces[4], rest.low)}};
}

// `function` of the angle a >= 0. The rare case comes last, so that the sine and the cosine of one
// angle share all of the usual one.
template <class T, class Function> INLINE T of_angle(T a, Function function) {
  T value = function(reduce_modest_angle(a));
  if (rarely((a > Fitted<T>::reduction_limit) & is_finite(a)))
    value = function(reduce_huge_angle(a));
  return value;
}

// The angle a * pi, for a >= 0.
GENERIC Angle<T> reduce_half_turns(T a) {
  T within_turn = a - 2 * floor(a / 2);
  auto [n, quadrant] = round_product(within_turn, T(2));
  T rest = within_turn - n / 2;
  // The parts of a product this small would each be rounded.
  bool tiny = abs(rest) < least_normal<T> * Format<T>::implicit_bit;
  Pair<T> angle = normalised(times<T>({rest}, Fitted<T>::pi));
  return {quadrant, select(tiny, Pair<T>{rest * Fitted<T>::pi.value}, angle)};
}

GENERIC Pair<T> reduced_sin(Pair<T> r) {
  T square = r.high * r.high;
  return {r.high, mad(square * r.high, polynomial(square, Fitted<T>::sin), r.low)};
}

GENERIC Pair<T> reduced_cos(Pair<T> r) {
  T square = r.high * r.high;
  Pair<T> sum = ordered_sum(T(1), square * T(-0.5));
  return {sum.high,
          mad(square * square, polynomial(square, Fitted<T>::cos), mad(-r.high, r.low, sum.low))};
}

// The sine of the angle, once it is advanced by some quadrants.
GENERIC T sine(Angle<T> angle, Bits<T> advance) {
  Bits<T> quadrant = angle.quadrant + advance;
  T value = select(quadrant & 1, reduced_cos(angle.rest).sum(), reduced_sin(angle.rest).sum());
  return times_sign_of(value, from_bits<T>(quadrant << (Format<T>::width - 2)));
}

GENERIC T tangent(Angle<T> angle) {
  Pair<T> sin = normalised(reduced_sin(angle.rest)), cos = normalised(reduced_cos(angle.rest));
  bool is_odd = angle.quadrant & 1;
  Pair<T> above = select(is_odd, -cos, sin), below = select(is_odd, sin, cos);
  return is_single<T> ? above.high / below.high : (above / below).sum();
}

template <int Advance, class T> INLINE T advanced_sine(Angle<T> angle) { return sine(angle, Advance); }

GENERIC T sin(T x) { return times_sign_of(of_angle(abs(x), advanced_sine<0, T>), x); }
GENERIC T cos(T x) { return of_angle(abs(x), advanced_sine<1, T>); }
GENERIC T tan(T x) { return times_sign_of(of_angle(abs(x), tangent<T>), x); }

// Adding zero makes each zero positive, as IEEE 754 has them for a positive argument.
GENERIC T sinpi(T x) { return times_sign_of(sine(reduce_half_turns(abs(x)), 0) + 0, x); }
GENERIC T cospi(T x) { return sine(reduce_half_turns(abs(x)), 1) + 0; }
GENERIC T tanpi(T x) { return sinpi(x) / cospi(x); }

// quadrants * pi/2 + x, for 0, 1 or 2 quadrants.
GENERIC T add_quadrants(T quadrants, Pair<T> x) {
  constexpr Constant<T> half_pi = Fitted<T>::half_pi;
  Pair<T> sum = ordered_sum(quadrants * half_pi.value, x.high);
  return sum.high + mad(quadrants, half_pi.error, sum.low + x.low);
}

// asin(a) up to a half, and from there acos(a), which is 2 asin(sqrt((1 - a) / 2)).
GENERIC Pair<T> reduced_asin(T a) {
  bool small = a <= T(0.5);
  T square = select(small, a * a, (1 - a) / 2), high = select(small, a, 2 * sqrt(square));
  return {high, high * square * polynomial(square, Fitted<T>::asin)};
}

GENERIC T asin(T x) {
  Pair<T> angle = reduced_asin(abs(x));
  return copysign(select(abs(x) <= T(0.5), angle.sum(), add_quadrants(T(1), -angle)), x);
}

GENERIC T acos(T x) {
  Pair<T> angle = reduced_asin(abs(x));
  bool small = abs(x) <= T(0.5);
  T quadrants = select(small, T(1), select(x < 0, T(2), T(0)));
  return add_quadrants(quadrants, select(small != (x < 0), -angle, angle));
}

// quadrants * pi/2 + atan(t), for |t| <= 1.
GENERIC T turned_atan(T quadrants, T t) {
  // Programs take pi from atan(1), so that is correctly rounded.
  T factor =
      select(t * t == 1, Fitted<T>::half_pi.value / 2 - 1, polynomial(t * t, Fitted<T>::atan));
  return add_quadrants<T>(quadrants, {t, t * t * t * factor});
}

GENERIC T atan(T x) {
  T a = abs(x);
  return copysign(turned_atan(select(a > 1, T(1), T(0)), select(a > 1, -1 / a, a)), x);
}

GENERIC T atan2(T y, T x) {
  T rise = abs(y), run = abs(x);
  bool steep = rise > run;
  T t = select(steep, run, rise) / select(steep, rise, run);
  // Two zeros lie along the x axis, and two infinities along a diagonal.
  t = select(rise == run, select(rise == 0, T(0), T(1)), t);
  T quadrants = select(steep, T(1), select(has_sign(x), T(2), T(0)));
  return copysign(turned_atan(quadrants, negate_if(steep != has_sign(x), t)), y);
}
