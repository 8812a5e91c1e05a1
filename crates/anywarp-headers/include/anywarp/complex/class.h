// thrust::complex and its arithmetic.
#pragma once

#include "divide.h"

namespace __anywarp {
template <bool, class> struct if_real {};
template <class _Type> struct if_real<true, _Type> { typedef _Type type; };
} // namespace __anywarp

namespace thrust {

template <class _Real> struct alignas(2 * sizeof(_Real)) complex {
  typedef _Real value_type;
  // Tells the compiler to describe such a kernel parameter as a vector.
  typedef _Real __anywarp_vector;

  complex() = default;
  __ANYWARP_ANYWHERE constexpr complex(const _Real &re, const _Real &im = _Real(0))
      : __re(re), __im(im) {}
  template <class _Other>
  __ANYWARP_ANYWHERE constexpr complex(const complex<_Other> &z)
      : __re(_Real(z.real())), __im(_Real(z.imag())) {}
  template <class _Other>
  __ANYWARP_ANYWHERE complex(const volatile complex<_Other> &z)
      : __re(_Real(z.real())), __im(_Real(z.imag())) {}
  // A template, so that the ordinary assignment stays trivial.
  template <class = void> __ANYWARP_ANYWHERE void operator=(const complex &z) volatile {
    __re = z.__re, __im = z.__im;
  }

  __ANYWARP_ANYWHERE constexpr _Real real() const { return __re; }
  __ANYWARP_ANYWHERE constexpr _Real imag() const { return __im; }
  __ANYWARP_ANYWHERE _Real real() const volatile { return __re; }
  __ANYWARP_ANYWHERE _Real imag() const volatile { return __im; }
  __ANYWARP_ANYWHERE void real(_Real re) { __re = re; }
  __ANYWARP_ANYWHERE void imag(_Real im) { __im = im; }
  __ANYWARP_ANYWHERE void real(_Real re) volatile { __re = re; }
  __ANYWARP_ANYWHERE void imag(_Real im) volatile { __im = im; }

#define __AW_COMPOUND(op)                                                                          \
  template <class _Other> __ANYWARP_ANYWHERE complex &operator op##=(const complex<_Other> &z) {   \
    return *this = *this op z;                                                                     \
  }                                                                                                \
  __ANYWARP_ANYWHERE complex &operator op##=(const complex &z) { return *this = *this op z; }      \
  template <class _Other, class = typename __anywarp::if_real<__is_arithmetic(_Other), int>::type> \
  __ANYWARP_ANYWHERE complex &operator op##=(_Other x) {                                           \
    return *this = *this op _Real(x);                                                              \
  }
  __AW_COMPOUND(+)
  __AW_COMPOUND(-)
  __AW_COMPOUND(*)
  __AW_COMPOUND(/)
#undef __AW_COMPOUND

private:
  _Real __re, __im;
};

// The type in which two parts are combined. `_Scalar` is an operand that is not complex.
template <class _Left, class _Right> using __common = decltype(_Left() + _Right());
template <class _Real, class _Scalar>
using __with_scalar = __common<
    _Real, typename __anywarp::if_real<__is_arithmetic(_Scalar) || __is_enum(_Scalar) ||
                                           __is_same(_Real, _Scalar),
                                       _Scalar>::type>;

// Each defines `name` for one mix of operands, as `value` of a + bi and c + di.
#define __ANYWARP_COMPLEX_BOTH(Result, name, value)                                                \
  template <class _Left, class _Right, class _Real = __common<_Left, _Right>>                      \
  __ANYWARP_ANYWHERE Result name(const complex<_Left> &z, const complex<_Right> &w) {              \
    _Real a = z.real(), b = z.imag(), c = w.real(), d = w.imag();                                  \
    return value;                                                                                  \
  }
#define __ANYWARP_COMPLEX_LEFT(Result, name, value)                                                \
  template <class _Left, class _Right, class _Real = __with_scalar<_Left, _Right>>                 \
  __ANYWARP_ANYWHERE Result name(const complex<_Left> &z, const _Right &w) {                       \
    _Real a = z.real(), b = z.imag(), c = w, d = 0;                                                \
    return value;                                                                                  \
  }
#define __ANYWARP_COMPLEX_RIGHT(Result, name, value)                                               \
  template <class _Left, class _Right, class _Real = __with_scalar<_Right, _Left>>                 \
  __ANYWARP_ANYWHERE Result name(const _Left &z, const complex<_Right> &w) {                       \
    _Real a = z, b = 0, c = w.real(), d = w.imag();                                                \
    return value;                                                                                  \
  }
#define __ANYWARP_COMPLEX_FUNCTION(Result, name, value)                                            \
  __ANYWARP_COMPLEX_BOTH(Result, name, value)                                                      \
  __ANYWARP_COMPLEX_LEFT(Result, name, value) __ANYWARP_COMPLEX_RIGHT(Result, name, value)
#define __AW_OPERATOR(op, both, left, right)                                                       \
  __ANYWARP_COMPLEX_BOTH(complex<_Real>, operator op, complex<_Real> both)                         \
  __ANYWARP_COMPLEX_LEFT(complex<_Real>, operator op, complex<_Real> left)                         \
  __ANYWARP_COMPLEX_RIGHT(complex<_Real>, operator op, complex<_Real> right)

#define __AW_QUOTIENT __anywarp::divide_complex<complex<_Real>>(a, b, c, d)
__AW_OPERATOR(+, (a + c, b + d), (a + c, b), (a + c, d))
__AW_OPERATOR(-, (a - c, b - d), (a - c, b), (a - c, -d))
__AW_OPERATOR(*, (a * c - b * d, a * d + b * c), (a * c, b * c), (a * c, a * d))
__AW_OPERATOR(/, (__AW_QUOTIENT), (a / c, b / c), (__AW_QUOTIENT))
__ANYWARP_COMPLEX_FUNCTION(bool, operator==, a == c && b == d)
__ANYWARP_COMPLEX_FUNCTION(bool, operator!=, a != c || b != d)
#undef __AW_OPERATOR
#undef __AW_QUOTIENT

template <class _Real> __ANYWARP_ANYWHERE complex<_Real> operator+(const complex<_Real> &z) {
  return z;
}
template <class _Real> __ANYWARP_ANYWHERE complex<_Real> operator-(const complex<_Real> &z) {
  return {-z.real(), -z.imag()};
}
template <class _Real>
__ANYWARP_ANYWHERE complex<_Real> operator+(const volatile complex<_Real> &z,
                                            const volatile complex<_Real> &w) {
  return {z.real() + w.real(), z.imag() + w.imag()};
}

} // namespace thrust
