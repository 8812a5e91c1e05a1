// CUDA's math functions and arithmetic intrinsics; see docs/math.md.
//
// Needs only __host__, __device__ and __forceinline__. Most compiles parse some of it, so a function
// is a bare declaration wherever the device library has its body. Nothing here has C linkage: clang
// would take `expf` for libm's, and fold it with the host's.
#pragma once

#define INFINITY (__builtin_inff())
#define NAN (__builtin_nanf(""))
#define HUGE_VALF (__builtin_inff())
#define HUGE_VAL (__builtin_inf())
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN (-2147483647 - 1)
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

namespace __anywarp {
template <bool, class> struct only_if {};
template <class T> struct only_if<true, T> { typedef T type; };
// `Result`, if the arguments are numbers. C++ computes in double for integer or mixed arguments.
template <class Result, class A, class B = A, class C = A>
using for_numbers = typename only_if<(__is_arithmetic(A) || __is_enum(A)) &&
                                         (__is_arithmetic(B) || __is_enum(B)) &&
                                         (__is_arithmetic(C) || __is_enum(C)),
                                     Result>::type;
} // namespace __anywarp

#define __AW_INLINE static __host__ __device__ __forceinline__
#define __AW_LIBRARY(result, name, parameters, symbol)                                             \
  __host__ __device__ __attribute__((const)) result name parameters __asm__("anywarp.math." symbol);

#define __AW_PROMOTE1(result, name)                                                                \
  template <class A> __AW_INLINE __anywarp::for_numbers<result, A> name(A x) {                     \
    return name((double)x);                                                                        \
  }
#define __AW_PROMOTE2(result, name)                                                                \
  template <class A, class B> __AW_INLINE __anywarp::for_numbers<result, A, B> name(A x, B y) {    \
    return name((double)x, (double)y);                                                             \
  }

// Each of the following gives namef(float), name(float), name(double) and name(any number).
#define __AW_LIBRARY_OVERLOADS(name, floats, doubles)                                              \
  __AW_LIBRARY(float, name##f, floats, #name ".f32")                                               \
  __AW_LIBRARY(float, name, floats, #name ".f32")                                                  \
  __AW_LIBRARY(double, name, doubles, #name ".f64")
#define __AW_LIBRARY1(name)                                                                        \
  __AW_LIBRARY_OVERLOADS(name, (float), (double)) __AW_PROMOTE1(double, name)
#define __AW_LIBRARY2(name)                                                                        \
  __AW_LIBRARY_OVERLOADS(name, (float, float), (double, double)) __AW_PROMOTE2(double, name)
#define __AW_EXACT1(name)                                                                          \
  __AW_INLINE float name##f(float x) { return __builtin_##name##f(x); }                            \
  __AW_INLINE float name(float x) { return __builtin_##name##f(x); }                               \
  __AW_INLINE double name(double x) { return __builtin_##name(x); }                                \
  __AW_PROMOTE1(double, name)
#define __AW_EXACT2(name)                                                                          \
  __AW_INLINE float name##f(float x, float y) { return __builtin_##name##f(x, y); }                \
  __AW_INLINE float name(float x, float y) { return __builtin_##name##f(x, y); }                   \
  __AW_INLINE double name(double x, double y) { return __builtin_##name(x, y); }                   \
  __AW_PROMOTE2(double, name)
#define __AW_TO_INTEGER(result, name, value)                                                       \
  __AW_INLINE result name##f(float x) { return (result)(value); }                                  \
  __AW_INLINE result name(float x) { return (result)(value); }                                     \
  __AW_INLINE result name(double x) { return (result)(value); }                                    \
  __AW_PROMOTE1(result, name)

// A line is parsed only if a program uses one of its names, so the commonest have their own.
// clang-format off
__AW_LIBRARY1(exp)
__AW_LIBRARY1(exp2) __AW_LIBRARY1(exp10) __AW_LIBRARY1(expm1)
__AW_LIBRARY1(log)
__AW_LIBRARY1(log2) __AW_LIBRARY1(log10) __AW_LIBRARY1(log1p) __AW_LIBRARY1(logb)
__AW_LIBRARY1(sin)
__AW_LIBRARY1(cos)
__AW_LIBRARY1(tan) __AW_LIBRARY1(sinpi) __AW_LIBRARY1(cospi)
__AW_LIBRARY1(asin) __AW_LIBRARY1(acos) __AW_LIBRARY1(atan) __AW_LIBRARY2(atan2)
__AW_LIBRARY1(sinh) __AW_LIBRARY1(cosh)
__AW_LIBRARY1(tanh)
__AW_LIBRARY1(asinh) __AW_LIBRARY1(acosh) __AW_LIBRARY1(atanh)
__AW_LIBRARY1(rsqrt)
__AW_LIBRARY1(cbrt) __AW_LIBRARY1(rcbrt)
__AW_LIBRARY1(erf) __AW_LIBRARY1(erfc) __AW_LIBRARY1(erfcx) __AW_LIBRARY1(normcdf)
__AW_LIBRARY1(erfinv) __AW_LIBRARY1(erfcinv) __AW_LIBRARY1(normcdfinv)
__AW_LIBRARY1(lgamma) __AW_LIBRARY1(tgamma)
__AW_LIBRARY2(pow)
__AW_LIBRARY2(hypot) __AW_LIBRARY2(rhypot)
__AW_LIBRARY2(fmod) __AW_LIBRARY2(remainder) __AW_LIBRARY2(nextafter)
__AW_LIBRARY_OVERLOADS(ldexp, (float, int), (double, int))
__AW_LIBRARY_OVERLOADS(norm4d, (float, float, float, float), (double, double, double, double))
__AW_LIBRARY_OVERLOADS(rnorm4d, (float, float, float, float), (double, double, double, double))

__AW_EXACT1(fabs)
__AW_EXACT1(sqrt)
__AW_EXACT1(floor)
__AW_EXACT1(ceil) __AW_EXACT1(trunc)
__AW_EXACT1(round) __AW_EXACT1(rint) __AW_EXACT1(nearbyint)
__AW_EXACT2(fmin)
__AW_EXACT2(fmax)
__AW_EXACT2(copysign)
// clang-format on

// The functions that are composed of others, for type T. `f` is the suffix of their C names.
#define __AW_FUSED(T, f)                                                                           \
  __AW_INLINE T fma##f(T x, T y, T z) { return __builtin_elementwise_fma(x, y, z); }
#define __AW_SINCOS(T, f)                                                                          \
  __AW_INLINE void sincos##f(T x, T *s, T *c) { *s = sin(x), *c = cos(x); }
#define __AW_COMPOSED(T, f)                                                                        \
  __AW_INLINE T fdim##f(T x, T y) { return x <= y ? 0 : x - y; }                                   \
  __AW_INLINE T scalbn##f(T x, int n) { return ldexp(x, n); }                                      \
  __AW_INLINE T scalbln##f(T x, long n) {                                                          \
    return ldexp(x, n < -65536 ? -65536 : n > 65536 ? 65536 : (int)n);                             \
  }                                                                                                \
  __AW_INLINE T norm3d##f(T x, T y, T z) { return norm4d(x, y, z, (T)0); }                         \
  __AW_INLINE T rnorm3d##f(T x, T y, T z) { return rnorm4d(x, y, z, (T)0); }                       \
  __AW_INLINE void sincospi##f(T x, T *s, T *c) { *s = sinpi(x), *c = cospi(x); }                  \
  __AW_INLINE T frexp##f(T x, int *exponent) {                                                     \
    return *exponent = __anywarp::frexp_exponent(x), __anywarp::frexp_fraction(x);                 \
  }                                                                                                \
  __AW_INLINE T modf##f(T x, T *whole) {                                                           \
    return *whole = trunc(x), copysign(__builtin_isinf(x) ? 0 : x - trunc(x), x);                  \
  }                                                                                                \
  __AW_INLINE T remquo##f(T x, T y, int *quotient) {                                               \
    return *quotient = __anywarp::remquo_quotient(x, y), remainder(x, y);                          \
  }
#define __AW_EACH_TYPE(define) define(float, ) define(double, ) define(float, f)

#define __AW_PARTS(T, suffix)                                                                      \
  namespace __anywarp {                                                                            \
  __AW_LIBRARY(T, frexp_fraction, (T), "frexp." suffix)                                            \
  __AW_LIBRARY(int, frexp_exponent, (T), "frexp_exponent." suffix)                                 \
  __AW_LIBRARY(int, remquo_quotient, (T, T), "remquo_quotient." suffix)                            \
  __AW_LIBRARY(int, exponent, (T), "ilogb." suffix)                                                \
  }
#define __AW_ORDER(T)                                                                              \
  __AW_INLINE T abs(T x) { return fabs(x); }                                                       \
  __AW_INLINE T min(T x, T y) { return fmin(x, y); }                                               \
  __AW_INLINE T max(T x, T y) { return fmax(x, y); }
#define __AW_KINDS(T)                                                                              \
  __AW_INLINE bool isnan(T x) { return __builtin_isnan(x); }                                       \
  __AW_INLINE bool isinf(T x) { return __builtin_isinf(x); }                                       \
  __AW_INLINE bool isfinite(T x) { return __builtin_isfinite(x); }                                 \
  __AW_INLINE bool isnormal(T x) { return __builtin_isnormal(x); }                                 \
  __AW_INLINE bool signbit(T x) { return __builtin_signbit(x); }                                   \
  __AW_INLINE int fpclassify(T x) {                                                                \
    return __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x);         \
  }

#define __AW_COMPARISON(name)                                                                      \
  template <class A, class B> __AW_INLINE __anywarp::for_numbers<bool, A, B> name(A x, B y) {      \
    return __builtin_##name((double)x, (double)y);                                                 \
  }

// clang-format off
__AW_PARTS(float, "f32")
__AW_PARTS(double, "f64")
__AW_LIBRARY(float, pow, (float, int), "pown.f32")
__AW_LIBRARY(double, pow, (double, int), "pown.f64")
__AW_EACH_TYPE(__AW_FUSED)
__AW_EACH_TYPE(__AW_SINCOS)
__AW_EACH_TYPE(__AW_COMPOSED)
__AW_ORDER(float)
__AW_ORDER(double)
__AW_KINDS(float)
__AW_KINDS(double)
__AW_PROMOTE1(bool, isnan) __AW_PROMOTE1(bool, isinf) __AW_PROMOTE1(bool, isfinite)
__AW_PROMOTE1(bool, isnormal) __AW_PROMOTE1(bool, signbit) __AW_PROMOTE1(int, fpclassify)
__AW_PROMOTE2(double, fdim)
__AW_COMPARISON(isgreater) __AW_COMPARISON(isgreaterequal) __AW_COMPARISON(isless)
__AW_COMPARISON(islessequal) __AW_COMPARISON(islessgreater) __AW_COMPARISON(isunordered)
__AW_TO_INTEGER(long, lrint, rint(x)) __AW_TO_INTEGER(long long, llrint, rint(x))
__AW_TO_INTEGER(long, lround, round(x)) __AW_TO_INTEGER(long long, llround, round(x))
__AW_TO_INTEGER(int, ilogb, x != x ? FP_ILOGBNAN : __anywarp::exponent(x))
// clang-format on

template <class A, class B, class C>
__AW_INLINE __anywarp::for_numbers<double, A, B, C> fma(A x, B y, C z) {
  return fma((double)x, (double)y, (double)z);
}
template <class A> __AW_INLINE __anywarp::for_numbers<double, A> ldexp(A x, int n) {
  return ldexp((double)x, n);
}
// CUDA leaves the payload to the implementation.
__AW_INLINE float nanf(const char *) { return __builtin_nanf(""); }
__AW_INLINE double nan(const char *) { return __builtin_nan(""); }
__AW_INLINE float fdividef(float x, float y) { return x / y; }
__AW_INLINE double fdivide(double x, double y) { return x / y; }
template <class = void> __AW_INLINE float powif(float x, int n) { return pow(x, n); }
template <class = void> __AW_INLINE double powi(double x, int n) { return pow(x, n); }

#define __AW_CLASSES(T, f)                                                                         \
  __AW_INLINE int __finite##f(T x) { return isfinite(x); }                                         \
  __AW_INLINE int __isinf##f(T x) { return isinf(x); }                                             \
  __AW_INLINE int __isnan##f(T x) { return isnan(x); }                                             \
  __AW_INLINE int __signbit##f(T x) { return signbit(x); }
__AW_CLASSES(float, f)
__AW_CLASSES(double, )

#define __AW_MIN_MAX(prefix, result, A, B)                                                         \
  __AW_INLINE result prefix##min(A x, B y) {                                                       \
    return __builtin_elementwise_min((result)x, (result)y);                                        \
  }                                                                                                \
  __AW_INLINE result prefix##max(A x, B y) {                                                       \
    return __builtin_elementwise_max((result)x, (result)y);                                        \
  }
#ifdef __HIP__
// AMD's headers compare a signed number with an unsigned one by their values.
#define __AW_MIXED(T)                                                                              \
  __AW_INLINE unsigned T min(T x, unsigned T y) { return x < 0 ? x : min((unsigned T)x, y); }      \
  __AW_INLINE unsigned T max(T x, unsigned T y) { return x < 0 ? y : max((unsigned T)x, y); }      \
  __AW_INLINE unsigned T min(unsigned T x, T y) { return min(y, x); }                              \
  __AW_INLINE unsigned T max(unsigned T x, T y) { return max(y, x); }
#else
#define __AW_MIXED(T)                                                                              \
  __AW_MIN_MAX(, unsigned T, T, unsigned T) __AW_MIN_MAX(, unsigned T, unsigned T, T)
#endif
#define __AW_INTEGER(T)                                                                            \
  __AW_MIN_MAX(, T, T, T)                                                                          \
  __AW_MIN_MAX(, unsigned T, unsigned T, unsigned T)                                               \
  __AW_MIXED(T)                                                                                    \
  __AW_INLINE T abs(T x) { return __builtin_elementwise_abs(x); }

// clang-format off
__AW_INTEGER(int) __AW_INTEGER(long) __AW_INTEGER(long long)
__AW_MIN_MAX(u, unsigned, unsigned, unsigned) __AW_MIN_MAX(ll, long long, long long, long long)
__AW_MIN_MAX(ull, unsigned long long, unsigned long long, unsigned long long)
// clang-format on
__AW_INLINE double min(float x, double y) { return fmin((double)x, y); }
__AW_INLINE double min(double x, float y) { return fmin(x, (double)y); }
__AW_INLINE double max(float x, double y) { return fmax((double)x, y); }
__AW_INLINE double max(double x, float y) { return fmax(x, (double)y); }
__AW_INLINE long labs(long x) { return abs(x); }
__AW_INLINE long long llabs(long long x) { return abs(x); }

// A target has approximations within CUDA's limits for these, or else uses the accurate functions.
__AW_LIBRARY(float, __expf, (float), "fast_exp.f32")
__AW_LIBRARY(float, __exp10f, (float), "fast_exp10.f32")
__AW_LIBRARY(float, __logf, (float), "fast_log.f32")
__AW_LIBRARY(float, __log2f, (float), "fast_log2.f32")
__AW_LIBRARY(float, __log10f, (float), "fast_log10.f32")
__AW_LIBRARY(float, __sinf, (float), "fast_sin.f32")
__AW_LIBRARY(float, __cosf, (float), "fast_cos.f32")
__AW_LIBRARY(float, __tanf, (float), "fast_tan.f32")
__AW_LIBRARY(float, __tanhf, (float), "tanh.f32")
__AW_LIBRARY(float, __powf, (float, float), "fast_pow.f32")
__AW_INLINE void __sincosf(float x, float *s, float *c) { *s = __sinf(x), *c = __cosf(x); }
__AW_LIBRARY(float, __fdividef, (float, float), "fast_divide.f32")
__AW_INLINE float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }

// One correctly rounded operation, which is never fused with its neighbours. No pragma keeps
// --fast-math from approximating the last three, so they are NVVM's, which every target imports.
#define __AW_UNFUSED(T, name, op)                                                                  \
  __AW_INLINE T name(T x, T y) {                                                                   \
    _Pragma("clang fp contract(off)") return x op y;                                               \
  }
#define __AW_ROUNDED(T, prefix, letter)                                                            \
  __AW_UNFUSED(T, prefix##add_rn, +)                                                               \
  __AW_UNFUSED(T, prefix##sub_rn, -)                                                               \
  __AW_UNFUSED(T, prefix##mul_rn, *)                                                               \
  __AW_INLINE T prefix##div_rn(T x, T y) { return __nvvm_div_rn_##letter(x, y); }                  \
  __AW_INLINE T prefix##rcp_rn(T x) { return __nvvm_rcp_rn_##letter(x); }                          \
  __AW_INLINE T prefix##sqrt_rn(T x) { return __nvvm_sqrt_rn_##letter(x); }
// clang-format off
__AW_ROUNDED(float, __f, f) __AW_ROUNDED(double, __d, d)
// clang-format on
__AW_INLINE float __fmaf_rn(float x, float y, float z) { return fma(x, y, z); }
__AW_INLINE double __fma_rn(double x, double y, double z) { return fma(x, y, z); }

#define __AW_BIT_CAST(name, From, To)                                                              \
  __AW_INLINE To name(From x) { return __builtin_bit_cast(To, x); }
__AW_BIT_CAST(__float_as_int, float, int)
__AW_BIT_CAST(__float_as_uint, float, unsigned)
__AW_BIT_CAST(__int_as_float, int, float)
__AW_BIT_CAST(__uint_as_float, unsigned, float)
__AW_BIT_CAST(__double_as_longlong, double, long long)
__AW_BIT_CAST(__longlong_as_double, long long, double)
__AW_INLINE int __double2hiint(double x) { return (int)(__double_as_longlong(x) >> 32); }
__AW_INLINE int __double2loint(double x) { return (int)__double_as_longlong(x); }
__AW_INLINE double __hiloint2double(int high, int low) {
  return __builtin_bit_cast(double, (unsigned long long)high << 32 | (unsigned)low);
}

namespace __anywarp {
// Rounds up (`direction` 1), down (-1) or toward zero (0), by correcting the nearest value.
template <class To, class Bits, class From> __AW_INLINE To round_toward(From x, int direction) {
  To nearest = (To)x;
  // Converting back is exact, unless `nearest` is past an integer type's largest value.
  bool past = __is_integral(From) && nearest >= ((From)-1 < 0 ? 1 : 2) *
                                                    (To)(1ull << (8 * sizeof(From) - 1));
  bool above = past || (From)nearest > x, below = !past && (From)nearest < x;
  int outward = __builtin_signbit(nearest) ? -1 : 1;
  direction = direction == 0 ? -outward : direction;
  Bits step = (direction > 0 ? below : above) ? direction * outward : 0;
  return __builtin_bit_cast(To, __builtin_bit_cast(Bits, nearest) + step);
}
} // namespace __anywarp

// A cast from float to integer saturates in portable IR, as these do in CUDA.
#define __AW_FLOAT_TO(name, From, To)                                                              \
  __AW_INLINE To name##_rn(From x) { return (To)rint(x); }                                         \
  __AW_INLINE To name##_rz(From x) { return (To)x; }                                               \
  __AW_INLINE To name##_ru(From x) { return (To)ceil(x); }                                         \
  __AW_INLINE To name##_rd(From x) { return (To)floor(x); }
// Templates, so that `round_toward` is instantiated only where it is used.
#define __AW_DIRECTED(name, From, To, Bits, direction)                                             \
  template <class T = To> __AW_INLINE To name(From x) {                                            \
    return __anywarp::round_toward<T, Bits>(x, direction);                                         \
  }
#define __AW_TO_FLOAT(name, From, To, Bits)                                                        \
  __AW_INLINE To name##_rn(From x) { return (To)x; }                                               \
  __AW_DIRECTED(name##_rz, From, To, Bits, 0)                                                      \
  __AW_DIRECTED(name##_ru, From, To, Bits, 1)                                                      \
  __AW_DIRECTED(name##_rd, From, To, Bits, -1)
__AW_FLOAT_TO(__float2int, float, int)
__AW_FLOAT_TO(__float2uint, float, unsigned)
__AW_FLOAT_TO(__float2ll, float, long long)
__AW_FLOAT_TO(__float2ull, float, unsigned long long)
__AW_FLOAT_TO(__double2int, double, int)
__AW_FLOAT_TO(__double2uint, double, unsigned)
__AW_FLOAT_TO(__double2ll, double, long long)
__AW_FLOAT_TO(__double2ull, double, unsigned long long)
__AW_TO_FLOAT(__int2float, int, float, int)
__AW_TO_FLOAT(__uint2float, unsigned, float, int)
__AW_TO_FLOAT(__ll2float, long long, float, int)
__AW_TO_FLOAT(__ull2float, unsigned long long, float, int)
__AW_TO_FLOAT(__double2float, double, float, int)
__AW_TO_FLOAT(__ll2double, long long, double, long long)
__AW_TO_FLOAT(__ull2double, unsigned long long, double, long long)
__AW_INLINE double __int2double_rn(int x) { return x; }
__AW_INLINE double __uint2double_rn(unsigned x) { return x; }

__AW_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
__AW_INLINE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__AW_INLINE int __clz(int x) { return __builtin_clzg((unsigned)x, 32); }
__AW_INLINE int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
__AW_INLINE int __ffs(int x) { return __builtin_ffs(x); }
__AW_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
__AW_INLINE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__AW_INLINE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
__AW_INLINE unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
__AW_INLINE unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
__AW_INLINE unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }
__AW_INLINE unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0)
    return base < 32 && (mask >> base & 1) ? base : ~0u;
  int step = offset > 0 ? 1 : -1;
  for (unsigned at = base; at < 32; at += step)
    if ((mask >> at & 1) && (offset -= step) == 0)
      return at;
  return ~0u;
}
__AW_INLINE int __mulhi(int x, int y) { return (int)((long long)x * y >> 32); }
__AW_INLINE unsigned __umulhi(unsigned x, unsigned y) {
  return (unsigned)((unsigned long long)x * y >> 32);
}
__AW_INLINE long long __mul64hi(long long x, long long y) {
  return (long long)((__int128)x * y >> 64);
}
__AW_INLINE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (unsigned long long)((unsigned __int128)x * y >> 64);
}
__AW_INLINE int __mul24(int x, int y) {
  return (int)((unsigned)((int)((unsigned)x << 8) >> 8) * (unsigned)((int)((unsigned)y << 8) >> 8));
}
__AW_INLINE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
__AW_INLINE int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
__AW_INLINE int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
__AW_INLINE unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
__AW_INLINE unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }
__AW_INLINE unsigned __sad(int x, int y, unsigned z) {
  return (unsigned)max(x, y) - (unsigned)min(x, y) + z;
}
__AW_INLINE unsigned __usad(unsigned x, unsigned y, unsigned z) {
  return max(x, y) - min(x, y) + z;
}
__AW_INLINE unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  unsigned long long bytes = (unsigned long long)y << 32 | x;
  unsigned result = 0;
  for (int i = 0; i < 4; i++)
    result |= (unsigned)(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}
__AW_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __builtin_elementwise_fshl(high, low, shift);
}
__AW_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __builtin_elementwise_fshr(high, low, shift);
}
__AW_INLINE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return shift >= 32 ? low : __funnelshift_l(low, high, shift);
}
__AW_INLINE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return shift >= 32 ? high : __funnelshift_r(low, high, shift);
}

#undef __AW_BIT_CAST
#undef __AW_CLASSES
#undef __AW_COMPARISON
#undef __AW_COMPOSED
#undef __AW_DIRECTED
#undef __AW_EXACT1
#undef __AW_EXACT2
#undef __AW_FLOAT_TO
#undef __AW_INLINE
#undef __AW_INTEGER
#undef __AW_LIBRARY
#undef __AW_LIBRARY1
#undef __AW_LIBRARY2
#undef __AW_LIBRARY_OVERLOADS
#undef __AW_MIN_MAX
#undef __AW_MIXED
#undef __AW_OVERLOADS
#undef __AW_PROMOTE1
#undef __AW_PROMOTE2
#undef __AW_ROUNDED
#undef __AW_TO_FLOAT
#undef __AW_TO_INTEGER
#undef __AW_UNFUSED
