// ocml's functions. Each is for a type T, and computes in W, which is `float` for 16 bits.

#define OCML(result, name, suffix, parameters, ...)                                                \
  extern "C" __device__ result __ocml_##name##_##suffix parameters { return __VA_ARGS__; }

// The built-ins that CUDA has no name for.
#define BUILTINS(T, suffix)                                                                        \
  __device__ T tanpi(T) __asm__("anywarp.math.tanpi." suffix);                                     \
  __device__ T powr(T, T) __asm__("anywarp.math.powr." suffix);                                    \
  __device__ T rootn(T, int) __asm__("anywarp.math.rootn." suffix);                                \
  __device__ int lgamma_sign(T) __asm__("anywarp.math.lgamma_sign." suffix);                       \
  __device__ int ilogb_of_opencl(T) __asm__("anywarp.math.ilogb." suffix);
BUILTINS(float, "f32")
BUILTINS(double, "f64")

template <class T> LOCAL T larger_magnitude(T x, T y) {
  return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y);
}
template <class T> LOCAL T smaller_magnitude(T x, T y) {
  return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y);
}

// `below_one` is the largest number under 1 of the caller's type.
template <class T> LOCAL T fraction(T x, T below_one) {
  return isinf(x) ? copysign((T)0, x) : isnan(x) || x == 0 ? x : fmin(x - floor(x), below_one);
}

#define OCML_TYPES(X, ...)                                                                         \
  X(_Float16, float, f16, __VA_ARGS__)                                                             \
  X(float, float, f32, __VA_ARGS__) X(double, double, f64, __VA_ARGS__)
#define OCML_1(T, W, s, name, ...) OCML(T, name, s, (T a), [](W x) { return __VA_ARGS__; }(a))
#define OCML_2(T, W, s, name, ...)                                                                 \
  OCML(T, name, s, (T a, T b), [](W x, W y) { return __VA_ARGS__; }(a, b))
#define OCML_AS_1(name, ...) OCML_TYPES(OCML_1, name, __VA_ARGS__)
#define OCML_AS_2(name, ...) OCML_TYPES(OCML_2, name, __VA_ARGS__)
#define OCML_UNARY(name) OCML_AS_1(name, name(x))
#define OCML_BINARY(name) OCML_AS_2(name, name(x, y))

// A step of `float` would be lost in rounding to 16 bits.
LOCAL _Float16 nextafter_half(_Float16 x, _Float16 y) {
  if (x == y || x != x || y != y)
    return x == y ? y : x + y;
  short bits = __builtin_bit_cast(short, x);
  bits = x == 0 ? (y < 0 ? -32767 : 1) : bits + ((x < y) == (x > 0) ? 1 : -1);
  return __builtin_bit_cast(_Float16, bits);
}

#define OCML_OTHERS(T, W, s, epsilon)                                                              \
  OCML(T, fma, s, (T x, T y, T z), __builtin_elementwise_fma(x, y, z))                             \
  OCML(T, fmuladd, s, (T x, T y, T z), __builtin_elementwise_fma(x, y, z))                         \
  OCML(T, mad, s, (T x, T y, T z), __builtin_elementwise_fma(x, y, z))                             \
  OCML(T, pown, s, (T x, int n), pow((W)x, n))                                                     \
  OCML(T, rootn, s, (T x, int n), rootn((W)x, n))                                                  \
  OCML(T, ldexp, s, (T x, int n), ldexp((W)x, n))                                                  \
  OCML(T, scalbn, s, (T x, int n), ldexp((W)x, n))                                                 \
  OCML(T, frexp, s, (T x, int *exponent), frexp((W)x, exponent))                                   \
  OCML(T, modf, s, (T x, T *whole), *whole = trunc((W)x),                                         \
       copysign(isinf((W)x) ? 0 : (W)x - *whole, (W)x))                                            \
  OCML(T, fract, s, (T x, T *whole), *whole = floor((W)x), fraction<W>(x, 1 - (W)epsilon))        \
  OCML(T, remquo, s, (T x, T y, int *quotient), remquo((W)x, (W)y, quotient))                      \
  OCML(T, lgamma_r, s, (T x, int *sign), *sign = lgamma_sign((W)x), lgamma((W)x))                  \
  OCML(T, sincos, s, (T x, T *c), *c = cos((W)x), sin((W)x))                                      \
  OCML(T, sincospi, s, (T x, T *c), *c = cospi((W)x), sinpi((W)x))                                \
  OCML(T, len3, s, (T x, T y, T z), norm3d((W)x, (W)y, (W)z))                                      \
  OCML(T, rlen3, s, (T x, T y, T z), rnorm3d((W)x, (W)y, (W)z))                                    \
  OCML(T, len4, s, (T x, T y, T z, T w), norm4d((W)x, (W)y, (W)z, (W)w))                           \
  OCML(T, rlen4, s, (T x, T y, T z, T w), rnorm4d((W)x, (W)y, (W)z, (W)w))                         \
  OCML(int, ilogb, s, (T x), ilogb_of_opencl((W)x))                                                \
  OCML(int, isfinite, s, (T x), __builtin_isfinite(x))                                             \
  OCML(int, isinf, s, (T x), __builtin_isinf(x))                                                   \
  OCML(int, isnan, s, (T x), __builtin_isnan(x))                                                   \
  OCML(int, isnormal, s, (T x), __builtin_isnormal(x))                                             \
  OCML(int, signbit, s, (T x), signbit((W)x))

#define OCML_ROUNDED(T, s, theirs, ours)                                                           \
  OCML(T, add_##theirs, s, (T x, T y), add_##ours(x, y))                                           \
  OCML(T, sub_##theirs, s, (T x, T y), add_##ours(x, -y))                                          \
  OCML(T, mul_##theirs, s, (T x, T y), mul_##ours(x, y))                                           \
  OCML(T, div_##theirs, s, (T x, T y), div_##ours(x, y))                                           \
  OCML(T, sqrt_##theirs, s, (T x), sqrt_##ours(x))                                                 \
  OCML(T, fma_##theirs, s, (T x, T y, T z), fma_##ours(x, y, z))
#define OCML_MODE(...) OCML_ROUNDED(float, f32, __VA_ARGS__) OCML_ROUNDED(double, f64, __VA_ARGS__)

COMMON_UNARY(OCML_UNARY) OCML_UNARY(tanpi) COMMON_BINARY(OCML_BINARY) OCML_BINARY(powr)
OCML_AS_1(acospi, acos(x) / decltype(x)(M_PI)) OCML_AS_1(asinpi, asin(x) / decltype(x)(M_PI))
OCML_AS_1(atanpi, atan(x) / decltype(x)(M_PI)) OCML_AS_2(atan2pi, atan2(x, y) / decltype(x)(M_PI))
OCML_AS_1(ncdf, normcdf(x)) OCML_AS_1(ncdfinv, normcdfinv(x))
OCML_AS_1(j0, bessel_j(0, x)) OCML_AS_1(j1, bessel_j(1, x)) OCML_AS_1(i0, bessel_i(0, x))
OCML_AS_1(y0, bessel_y(0, x)) OCML_AS_1(y1, bessel_y(1, x)) OCML_AS_1(i1, bessel_i(1, x))
OCML_AS_2(min, fmin(x, y)) OCML_AS_2(max, fmax(x, y))
OCML_AS_2(maxmag, larger_magnitude(x, y)) OCML_AS_2(minmag, smaller_magnitude(x, y))
OCML_AS_1(native_cos, cos(x)) OCML_AS_1(native_sin, sin(x)) OCML_AS_1(native_exp, exp(x))
OCML_AS_1(native_exp2, exp2(x)) OCML_AS_1(native_exp10, exp10(x)) OCML_AS_1(native_log, log(x))
OCML_AS_1(native_log2, log2(x)) OCML_AS_1(native_log10, log10(x)) OCML_AS_1(native_recip, 1 / x)
OCML_AS_1(native_sqrt, sqrt(x)) OCML_AS_1(native_rsqrt, rsqrt(x))
OCML_OTHERS(_Float16, float, f16, 0x1p-11) OCML_OTHERS(float, float, f32, 0x1p-24)
OCML_OTHERS(double, double, f64, 0x1p-53)
OCML_MODE(rte, rn) OCML_MODE(rtz, rz) OCML_MODE(rtp, ru) OCML_MODE(rtn, rd)
OCML(_Float16, nextafter, f16, (_Float16 x, _Float16 y), nextafter_half(x, y))
OCML(float, nextafter, f32, (float x, float y), nextafter(x, y))
OCML(double, nextafter, f64, (double x, double y), nextafter(x, y))

// The forms for two 16-bit numbers at once. A class has -1 in each lane that is in it.
typedef _Float16 Halves __attribute__((ext_vector_type(2)));
typedef short Shorts __attribute__((ext_vector_type(2)));
typedef int Ints __attribute__((ext_vector_type(2)));
#define EACH(result, ...)                                                                          \
  result { LANE(0, __VA_ARGS__), LANE(1, __VA_ARGS__) }
#define LANE(at, ...) [&](int i) { return __VA_ARGS__; }(at)
#define PAIRED_1(name) OCML(Halves, name, 2f16, (Halves x), EACH(Halves, __ocml_##name##_f16(x[i])))
#define PAIRED_2(name, Second)                                                                     \
  OCML(Halves, name, 2f16, (Halves x, Second y), EACH(Halves, __ocml_##name##_f16(x[i], y[i])))
#define PAIRED_BINARY(name) PAIRED_2(name, Halves)
#define PAIRED_CLASS(name)                                                                         \
  OCML(Shorts, name, 2f16, (Halves x), EACH(Shorts, short(-__ocml_##name##_f16(x[i]))))
COMMON_UNARY(PAIRED_1) COMMON_BINARY(PAIRED_BINARY) PAIRED_2(pown, Ints) PAIRED_2(ldexp, Ints)
PAIRED_CLASS(isinf) PAIRED_CLASS(isnan) PAIRED_CLASS(isfinite)
OCML(Halves, fma, 2f16, (Halves x, Halves y, Halves z), __builtin_elementwise_fma(x, y, z))

#define OCML_CONVERSIONS(theirs, ours)                                                             \
  OCML(float, cvt##theirs##_f32, f64, (double x), __double2float_##ours(x))                        \
  OCML(float, cvt##theirs##_f32, s32, (int x), __int2float_##ours(x))                              \
  OCML(float, cvt##theirs##_f32, u32, (u32 x), __uint2float_##ours(x))                             \
  OCML(float, cvt##theirs##_f32, s64, (i64 x), __ll2float_##ours(x))                               \
  OCML(float, cvt##theirs##_f32, u64, (u64 x), __ull2float_##ours(x))                              \
  OCML(double, cvt##theirs##_f64, s64, (i64 x), __ll2double_##ours(x))                             \
  OCML(double, cvt##theirs##_f64, u64, (u64 x), __ull2double_##ours(x))
OCML_CONVERSIONS(rtz, rz)
OCML_CONVERSIONS(rtp, ru)
OCML_CONVERSIONS(rtn, rd)
