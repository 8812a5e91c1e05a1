// libdevice's functions. Most are CUDA's of the same name.

using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;

#define NV(result, name, parameters, ...)                                                          \
  extern "C" __device__ result __nv_##name parameters { return __VA_ARGS__; }

// The functions of one, and of two, arguments that both vendors have under C's names.
#define COMMON_UNARY(X)                                                                            \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(ceil) X(cos) X(cosh) X(cospi)       \
  X(erf) X(erfc) X(erfcinv) X(erfcx) X(erfinv) X(exp) X(exp10) X(exp2) X(expm1) X(fabs) X(floor)   \
  X(lgamma) X(log) X(log10) X(log1p) X(log2) X(logb) X(nearbyint) X(rcbrt) X(rint) X(round)        \
  X(rsqrt) X(sin) X(sinh) X(sinpi) X(sqrt) X(tan) X(tanh) X(tgamma) X(trunc)
#define COMMON_BINARY(X)                                                                           \
  X(atan2) X(copysign) X(fdim) X(fmax) X(fmin) X(fmod) X(hypot) X(pow) X(remainder) X(rhypot)

#define NV_UNARY(name) NV(float, name##f, (float x), name(x)) NV(double, name, (double x), name(x))
#define NV_BINARY(name)                                                                            \
  NV(float, name##f, (float x, float y), name(x, y)) NV(double, name, (double x, double y), name(x, y))
COMMON_UNARY(NV_UNARY) NV_UNARY(normcdf) NV_UNARY(normcdfinv) COMMON_BINARY(NV_BINARY) NV_BINARY(nextafter)

template <class T> LOCAL T length(int count, const T *values) {
  T result = 0;
  for (int i = 0; i < count; i += 3)
    result = norm4d(result, values[i], i + 1 < count ? values[i + 1] : 0, i + 2 < count ? values[i + 2] : 0);
  return result;
}

// `f` ends the names of the type's functions, and `p` starts those of its rounded operations.
#define NV_ROUNDED(T, f, p, mode)                                                                  \
  NV(T, p##add_##mode, (T x, T y), add_##mode(x, y))                                               \
  NV(T, p##sub_##mode, (T x, T y), add_##mode(x, -y))                                              \
  NV(T, p##mul_##mode, (T x, T y), mul_##mode(x, y))                                               \
  NV(T, p##div_##mode, (T x, T y), div_##mode(x, y))                                               \
  NV(T, p##rcp_##mode, (T x), rcp_##mode(x))                                                       \
  NV(T, p##sqrt_##mode, (T x), sqrt_##mode(x))                                                     \
  NV(T, fma##f##_##mode, (T x, T y, T z), fma_##mode(x, y, z))                                     \
  NV(int, T##2int_##mode, (T x), __##T##2int_##mode(x))                                            \
  NV(u32, T##2uint_##mode, (T x), __##T##2uint_##mode(x))                                          \
  NV(i64, T##2ll_##mode, (T x), __##T##2ll_##mode(x))                                              \
  NV(u64, T##2ull_##mode, (T x), __##T##2ull_##mode(x))                                            \
  NV(T, ll2##T##_##mode, (i64 x), __ll2##T##_##mode(x))                                            \
  NV(T, ull2##T##_##mode, (u64 x), __ull2##T##_##mode(x))
#define NV_MODE(mode)                                                                              \
  NV_ROUNDED(float, f, f, mode)                                                                    \
  NV_ROUNDED(double, , d, mode)                                                                    \
  NV(float, fmaf_ieee_##mode, (float x, float y, float z), fma_##mode(x, y, z))                    \
  NV(float, int2float_##mode, (int x), __int2float_##mode(x))                                      \
  NV(float, uint2float_##mode, (u32 x), __uint2float_##mode(x))                                    \
  NV(float, double2float_##mode, (double x), __double2float_##mode(x))

#define NV_TYPE(T, f, p)                                                                           \
  NV(T, fma##f, (T x, T y, T z), fma(x, y, z))                                                     \
  NV(T, powi##f, (T x, int n), pow(x, n))                                                          \
  NV(T, ldexp##f, (T x, int n), ldexp(x, n))                                                       \
  NV(T, scalbn##f, (T x, int n), ldexp(x, n))                                                      \
  NV(T, frexp##f, (T x, int *exponent), frexp(x, exponent))                                        \
  NV(T, modf##f, (T x, T *whole), modf(x, whole))                                                  \
  NV(T, remquo##f, (T x, T y, int *quotient), remquo(x, y, quotient))                              \
  NV(void, sincos##f, (T x, T *s, T *c), sincos(x, s, c))                                          \
  NV(void, sincospi##f, (T x, T *s, T *c), sincospi(x, s, c))                                      \
  NV(T, norm3d##f, (T x, T y, T z), norm3d(x, y, z))                                               \
  NV(T, rnorm3d##f, (T x, T y, T z), rnorm3d(x, y, z))                                             \
  NV(T, norm4d##f, (T x, T y, T z, T w), norm4d(x, y, z, w))                                       \
  NV(T, rnorm4d##f, (T x, T y, T z, T w), rnorm4d(x, y, z, w))                                     \
  NV(T, norm##f, (int count, const T *values), length(count, values))                              \
  NV(T, rnorm##f, (int count, const T *values), 1 / length(count, values))                         \
  NV(T, j0##f, (T x), bessel_j(0, x))                                                              \
  NV(T, j1##f, (T x), bessel_j(1, x))                                                              \
  NV(T, jn##f, (int n, T x), bessel_j(n, x))                                                       \
  NV(T, y0##f, (T x), bessel_y(0, x))                                                              \
  NV(T, y1##f, (T x), bessel_y(1, x))                                                              \
  NV(T, yn##f, (int n, T x), bessel_y(n, x))                                                       \
  NV(T, cyl_bessel_i0##f, (T x), bessel_i(0, x))                                                   \
  NV(T, cyl_bessel_i1##f, (T x), bessel_i(1, x))                                                   \
  NV(T, nan##f, (const char *), NAN)                                                               \
  NV(int, ilogb##f, (T x), ilogb(x))                                                               \
  NV(i64, llrint##f, (T x), llrint(x))                                                             \
  NV(i64, llround##f, (T x), llround(x))                                                           \
  NV(int, isinf##p, (T x), isinf(x))                                                               \
  NV(int, isnan##p, (T x), isnan(x))                                                               \
  NV(int, signbit##p, (T x), signbit(x))

// The ones that CUDA has as __name.
#define NV_1(result, name, A) NV(result, name, (A x), __##name(x))
#define NV_2(result, name, A) NV(result, name, (A x, A y), __##name(x, y))
#define NV_FAST(name) NV(float, fast_##name, (float x), __##name(x))
#define NV_MIN_MAX(T, prefix)                                                                      \
  NV(T, prefix##min, (T x, T y), min(x, y)) NV(T, prefix##max, (T x, T y), max(x, y))

NV_MODE(rn) NV_MODE(rz) NV_MODE(ru) NV_MODE(rd) NV_TYPE(float, f, f) NV_TYPE(double, , d)
NV_FAST(cosf) NV_FAST(exp10f) NV_FAST(expf) NV_FAST(log10f) NV_FAST(log2f) NV_FAST(logf)
NV_FAST(sinf) NV_FAST(tanf) NV_FAST(tanhf)
NV_MIN_MAX(int, ) NV_MIN_MAX(u32, u) NV_MIN_MAX(i64, ll) NV_MIN_MAX(u64, ull)
NV_1(u32, brev, u32) NV_1(u64, brevll, u64) NV_1(int, clz, int) NV_1(int, clzll, i64)
NV_1(int, ffs, int) NV_1(int, ffsll, i64) NV_1(int, popc, u32) NV_1(int, popcll, u64)
NV_1(int, float_as_int, float) NV_1(u32, float_as_uint, float) NV_1(float, int_as_float, int)
NV_1(float, uint_as_float, u32) NV_1(i64, double_as_longlong, double)
NV_1(double, longlong_as_double, i64) NV_1(int, double2hiint, double) NV_1(int, double2loint, double)
NV_1(double, int2double_rn, int) NV_1(double, uint2double_rn, u32) NV_1(float, saturatef, float)
NV_2(int, hadd, int) NV_2(int, rhadd, int) NV_2(u32, uhadd, u32) NV_2(u32, urhadd, u32)
NV_2(int, mul24, int) NV_2(u32, umul24, u32) NV_2(int, mulhi, int) NV_2(u32, umulhi, u32)
NV_2(i64, mul64hi, i64) NV_2(u64, umul64hi, u64) NV_2(double, hiloint2double, int)
NV(float, fast_powf, (float x, float y), __powf(x, y))
NV(float, fast_fdividef, (float x, float y), __fdividef(x, y))
NV(void, fast_sincosf, (float x, float *s, float *c), __sincosf(x, s, c))
NV(float, frsqrt_rn, (float x), 1 / sqrt((double)x))
NV(double, rcp64h, (double x), 1 / x)
NV(int, finitef, (float x), isfinite(x))
NV(int, isfinited, (double x), isfinite(x))
NV(int, abs, (int x), abs(x))
NV(i64, llabs, (i64 x), abs(x))
NV(u32, sad, (int x, int y, u32 z), __sad(x, y, z))
NV(u32, usad, (u32 x, u32 y, u32 z), __usad(x, y, z))
NV(u32, byte_perm, (u32 x, u32 y, u32 selector), __byte_perm(x, y, selector))
NV(unsigned short, float2half_rn, (float x), __builtin_bit_cast(unsigned short, (_Float16)x))
NV(float, half2float, (unsigned short x), __builtin_bit_cast(_Float16, x))
