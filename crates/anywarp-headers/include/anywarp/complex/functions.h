// The functions of a complex number, with the branch cuts and edge values of C's Annex G. Where it
// leaves the sign of a zero or an infinity open, so do these.
#pragma once

#include "class.h"

namespace thrust {

#define __AW_COMPLEX template <class _Real> __ANYWARP_ANYWHERE complex<_Real>
#define __AW_REAL template <class _Real> __ANYWARP_ANYWHERE _Real

// Above __huge, a square could overflow, and 1 is lost beside it.
__AW_REAL __huge() { return _Real(sizeof(_Real) == 4 ? 0x1p60 : 0x1p500); }
// Beyond this, e to the power x is near overflow.
__AW_REAL __steep() { return sizeof(_Real) == 4 ? 80 : 700; }

__AW_REAL real(const complex<_Real> &z) { return z.real(); }
__AW_REAL imag(const complex<_Real> &z) { return z.imag(); }
__AW_REAL abs(const complex<_Real> &z) { return ::hypot(z.real(), z.imag()); }
__AW_REAL arg(const complex<_Real> &z) { return ::atan2(z.imag(), z.real()); }
__AW_REAL norm(const complex<_Real> &z) { return z.real() * z.real() + z.imag() * z.imag(); }
__AW_COMPLEX conj(const complex<_Real> &z) { return {z.real(), -z.imag()}; }
__AW_COMPLEX proj(const complex<_Real> &z) {
  bool is_infinite = ::isinf(z.real()) || ::isinf(z.imag());
  return is_infinite ? complex<_Real>(__builtin_inff(), ::copysign(_Real(0), z.imag())) : z;
}
template <class _Size, class _Angle = _Size, class _Real = __common<_Size, _Angle>>
__ANYWARP_ANYWHERE complex<_Real> polar(const _Size &size, const _Angle &angle = _Angle(0)) {
  return {_Real(size * ::cos(_Real(angle))), _Real(size * ::sin(_Real(angle)))};
}

// z times i, and z divided by i. Both keep the signs of zeros.
__AW_COMPLEX __turn(complex<_Real> z) { return {-z.imag(), z.real()}; }
__AW_COMPLEX __turn_back(complex<_Real> z) { return {z.imag(), -z.real()}; }

__AW_COMPLEX sqrt(const complex<_Real> &z) {
  _Real x = z.real(), y = z.imag(), size = ::fmax(::fabs(x), ::fabs(y)), huge = __huge<_Real>();
  if (::isinf(y))
    return {::fabs(y), y};
  // The scale is a square, so that its root is exact.
  _Real root = size > huge ? _Real(0.5) : size < 1 / huge ? _Real(0x1p30) : 1;
  _Real a = ::fabs(x) * (root * root), b = y * (root * root);
  _Real large = ::sqrt((a + ::hypot(a, b)) / 2) / root;
  _Real small = large == 0 ? 0 : ::fabs(y) / (2 * large);
  return {x < 0 ? small : large, ::copysign(x < 0 ? large : small, y)};
}

// (c + si) times `scale` times e to the power x, which may be finite though that power is not.
__AW_COMPLEX __times_steep_power(_Real x, _Real c, _Real s, _Real scale = 1) {
  _Real quarter = ::exp(x / 4);
  if (::isinf(x) && ::isnan(c))
    return {x, c};
  _Real last = quarter * scale;
  return {c * quarter * quarter * quarter * last, s * quarter * quarter * quarter * last};
}

__AW_COMPLEX exp(const complex<_Real> &z) {
  _Real x = z.real(), y = z.imag(), size = ::exp(x), c = ::cos(y), s = ::sin(y);
  if (y == 0)
    return {size, y};
  if (x > __steep<_Real>())
    return __times_steep_power(x, c, s);
  return ::isinf(x) && ::isnan(c) ? complex<_Real>(0) : complex<_Real>(size * c, size * s);
}

__AW_REAL __log_of_size(_Real x, _Real y) {
  x = ::fabs(x), y = ::fabs(y);
  _Real large = x < y ? y : x, small = x < y ? x : y, huge = __huge<_Real>();
  if (large > _Real(0.5) && large < 2) {
    // Near the unit circle the sum cancels, so each square's rounding error is added back.
    _Real first = large * large, second = small * small;
    _Real errors = ::fma(large, large, -first) + ::fma(small, small, -second);
    return ::log1p(((first - 1) + second) + errors) / 2;
  }
  int shift = large > huge ? -1 : large < 1 / huge ? 60 : 0;
  _Real scale = shift < 0 ? _Real(0.5) : shift > 0 ? _Real(0x1p60) : 1;
  return ::log(::hypot(x * scale, y * scale)) - shift * _Real(0.6931471805599453094);
}

__AW_COMPLEX log(const complex<_Real> &z) { return {__log_of_size(z.real(), z.imag()), arg(z)}; }
__AW_COMPLEX log10(const complex<_Real> &z) { return log(z) * _Real(0.4342944819032518277); }

// A small whole power is a product, which is exact where it can be.
__AW_COMPLEX __power(complex<_Real> base, complex<_Real> exponent) {
  _Real n = exponent.real();
  if (base == 0 && n > 0)
    return _Real(0);
  if (exponent.imag() != 0 || ::trunc(n) != n || ::fabs(n) >= 100)
    return exp(exponent * log(base));
  complex<_Real> product = _Real(1);
  bool is_first = true;
  for (int rest = (int)::fabs(n); rest != 0; rest /= 2, base *= base)
    if (rest % 2)
      product = is_first ? base : product * base, is_first = false;
  return n < 0 ? 1 / product : product;
}
__ANYWARP_COMPLEX_FUNCTION(complex<_Real>, pow, __power(complex<_Real>(a, b), complex<_Real>(c, d)))

// cosh(x) c + sinh(x) s i. A zero factor wins over an infinity or a NaN.
__AW_COMPLEX __hyperbolic(_Real x, _Real c, _Real s) {
  _Real sign = ::copysign(_Real(1), x);
  complex<_Real> w = ::fabs(x) > __steep<_Real>()
                         ? __times_steep_power(::fabs(x), c, s * sign, _Real(0.5))
                         : complex<_Real>(::cosh(x) * c, ::sinh(x) * s);
  return {c == 0 ? c : w.real(), s == 0 ? s * sign : x == 0 && ::isnan(s) ? x : w.imag()};
}

__AW_COMPLEX cosh(const complex<_Real> &z) {
  return __hyperbolic(z.real(), ::cos(z.imag()), ::sin(z.imag()));
}
__AW_COMPLEX sinh(const complex<_Real> &z) {
  _Real x = z.real(), y = z.imag();
  if (::isinf(x) && !::isfinite(y))
    return {x, y - y};
  complex<_Real> w = __hyperbolic(x, ::sin(y), ::cos(y));
  return {w.imag(), w.real()};
}

// Kahan's form, in which nothing cancels.
__AW_COMPLEX tanh(const complex<_Real> &z) {
  _Real x = z.real(), y = z.imag();
  if (y == 0)
    return {::tanh(x), y};
  if (!::isfinite(y))
    return ::isinf(x) ? complex<_Real>(::copysign(_Real(1), x), ::copysign(_Real(0), y))
                      : complex<_Real>(x == 0 ? x : y - y, y - y);
  if (::fabs(x) > 20) {
    _Real decay = ::exp(-::fabs(x));
    return {::copysign(_Real(1), x), 4 * ::sin(y) * ::cos(y) * decay * decay};
  }
  _Real t = ::tan(y), s = ::sinh(x), secant2 = 1 + t * t, size = 1 + secant2 * s * s;
  return {secant2 * s * ::sqrt(1 + s * s) / size, t / size};
}

__AW_COMPLEX cos(const complex<_Real> &z) { return cosh(__turn(z)); }
__AW_COMPLEX sin(const complex<_Real> &z) { return __turn_back(sinh(__turn(z))); }
__AW_COMPLEX tan(const complex<_Real> &z) { return __turn_back(tanh(__turn(z))); }

// Kahan's forms of the inverse sine and cosine, which share their imaginary part but for its sign.
template <bool _IsSine, class _Real> __ANYWARP_ANYWHERE complex<_Real> __arc(complex<_Real> z) {
  _Real x = z.real(), y = z.imag(), across, height;
  if (::fabs(x) > __huge<_Real>() || ::fabs(y) > __huge<_Real>()) {
    across = _IsSine ? ::atan2(x, ::fabs(y)) : ::atan2(::fabs(y), x);
    height = __log_of_size(x, y) + _Real(0.6931471805599453094);
  } else {
    complex<_Real> p = sqrt(complex<_Real>(1 - x, -y)), q = sqrt(complex<_Real>(1 + x, y));
    across = _IsSine ? ::atan2(x, p.real() * q.real() - p.imag() * q.imag())
                     : 2 * ::atan2(p.real(), q.real());
    height = ::asinh(p.real() * q.imag() - p.imag() * q.real());
  }
  if (x == 0)
    across = _IsSine ? x : _Real(1.5707963267948966192);
  return {across, ::copysign(height, _IsSine ? y : -y)};
}

__AW_COMPLEX asin(const complex<_Real> &z) { return __arc<true>(z); }
__AW_COMPLEX acos(const complex<_Real> &z) { return __arc<false>(z); }
__AW_COMPLEX asinh(const complex<_Real> &z) { return __turn_back(asin(__turn(z))); }
__AW_COMPLEX acosh(const complex<_Real> &z) {
  complex<_Real> w = acos(z);
  return {::fabs(w.imag()), ::copysign(w.real(), z.imag())};
}

__AW_COMPLEX atanh(const complex<_Real> &z) {
  _Real x = ::fabs(z.real()), y = z.imag(), huge = __huge<_Real>(), re, im;
  if (x > huge || ::fabs(y) > huge) {
    _Real half_size = ::hypot(x / 2, y / 2);
    re = ::isinf(half_size) ? 0 : x / 4 / half_size / half_size;
    im = ::isnan(y) || (::isnan(x) && !::isinf(y)) ? x + y : _Real(1.5707963267948966192);
  } else {
    // At 1, the square of a small y would vanish.
    re = x == 1 && ::fabs(y) < 1 ? (::log(::hypot(_Real(2), y)) - ::log(::fabs(y))) / 2
         : x == 0                ? x
                                 : ::log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    im = x == 1 && y == 0 ? y : ::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2;
  }
  return {::copysign(re, z.real()), ::copysign(im, y)};
}
__AW_COMPLEX atan(const complex<_Real> &z) { return __turn_back(atanh(__turn(z))); }

#undef __AW_COMPLEX
#undef __AW_REAL

} // namespace thrust
