// thrust::complex under the names that CuPy gives it, with what CuPy adds.
#pragma once

#include <anywarp/complex/functions.h>

// NumPy's order: by the real parts, and then by the imaginary ones.
namespace thrust {
__ANYWARP_COMPLEX_FUNCTION(bool, operator<, a < c || (a == c && b < d))
__ANYWARP_COMPLEX_FUNCTION(bool, operator<=, a < c || (a == c && b <= d))
__ANYWARP_COMPLEX_FUNCTION(bool, operator>, a > c || (a == c && b > d))
__ANYWARP_COMPLEX_FUNCTION(bool, operator>=, a > c || (a == c && b >= d))
} // namespace thrust

// clang-format off
using thrust::complex; using thrust::real; using thrust::imag; using thrust::conj;
using thrust::arg; using thrust::exp; using thrust::log; using thrust::log10;
using thrust::sin; using thrust::cos; using thrust::tan;
using thrust::sinh; using thrust::cosh; using thrust::tanh;
using thrust::asin; using thrust::acos; using thrust::atan;
using thrust::asinh; using thrust::acosh; using thrust::atanh;
// clang-format on

#define __AW_TEST template <class _Real> __ANYWARP_ANYWHERE bool
#define __AW_COMPLEX template <class _Real> __ANYWARP_ANYWHERE complex<_Real>

__AW_TEST isnan(complex<_Real> z) { return isnan(z.real()) || isnan(z.imag()); }
__AW_TEST isinf(complex<_Real> z) { return isinf(z.real()) || isinf(z.imag()); }
__AW_TEST isfinite(complex<_Real> z) { return isfinite(z.real()) && isfinite(z.imag()); }

__AW_COMPLEX rint(complex<_Real> z) { return {rint(z.real()), rint(z.imag())}; }
__AW_COMPLEX log2(complex<_Real> z) { return log(z) * _Real(1.4426950408889634074); }
__AW_COMPLEX log1p(complex<_Real> z) {
  _Real x = z.real(), y = z.imag();
  if (fabs(x) < _Real(0.25) && fabs(y) < _Real(0.25))
    return {log1p(x * (2 + x) + y * y) / 2, atan2(y, 1 + x)};
  return log(z + 1);
}
__AW_COMPLEX expm1(complex<_Real> z) {
  _Real x = z.real(), y = z.imag(), s = sin(y / 2);
  if (fabs(x) < 1)
    return {expm1(x) * cos(y) - 2 * s * s, exp(x) * sin(y)};
  return exp(z) - 1;
}
// A NaN loses.
__AW_COMPLEX min(complex<_Real> z, complex<_Real> w) {
  return !isnan(z) && (isnan(w) || z < w) ? z : w;
}
__AW_COMPLEX max(complex<_Real> z, complex<_Real> w) {
  return !isnan(z) && (isnan(w) || z >= w) ? z : w;
}

#undef __AW_COMPLEX
#undef __AW_TEST
