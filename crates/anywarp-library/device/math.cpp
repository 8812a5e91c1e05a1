// Exports `anywarp.math.*` for both float types; see docs/math.md.

#include "math/exact.h"
#include "math/power.h"
#include "math/special.h"

#define MATH(result, name, T, parameters, ...)                                                     \
  EXPORT(result, name##_##T, parameters, "anywarp.math." #name "." #T) { return name(__VA_ARGS__); }
#define MATH1(name, T) MATH(T, name, T, (T x), x)
#define MATH2(name, T) MATH(T, name, T, (T x, T y), x, y)
#define MATH4(name, T) MATH(T, name, T, (T x, T y, T z, T w), x, y, z, w)
#define MATH_N(name, T) MATH(T, name, T, (T x, i32 n), x, n)

// clang-format off
#define ALL(T)                                                                                     \
  MATH1(exp, T) MATH1(exp2, T) MATH1(exp10, T) MATH1(expm1, T)                                     \
  MATH1(sinh, T) MATH1(cosh, T) MATH1(tanh, T)                                                     \
  MATH1(log, T) MATH1(log2, T) MATH1(log10, T) MATH1(log1p, T)                                     \
  MATH1(asinh, T) MATH1(acosh, T) MATH1(atanh, T)                                                  \
  MATH2(pow, T) MATH2(powr, T) MATH_N(pown, T) MATH_N(rootn, T)                                    \
  MATH1(rsqrt, T) MATH1(cbrt, T) MATH1(rcbrt, T)                                                   \
  MATH2(hypot, T) MATH2(rhypot, T) MATH4(norm4d, T) MATH4(rnorm4d, T)                              \
  MATH1(sin, T) MATH1(cos, T) MATH1(tan, T) MATH1(sinpi, T) MATH1(cospi, T) MATH1(tanpi, T)        \
  MATH1(asin, T) MATH1(acos, T) MATH1(atan, T) MATH2(atan2, T)                                     \
  MATH1(erf, T) MATH1(erfc, T) MATH1(erfcx, T) MATH1(normcdf, T)                                   \
  MATH1(erfinv, T) MATH1(erfcinv, T) MATH1(normcdfinv, T)                                          \
  MATH1(tgamma, T) MATH1(lgamma, T) MATH(i32, lgamma_sign, T, (T x), x)                            \
  MATH_N(ldexp, T) MATH1(frexp, T) MATH(i32, frexp_exponent, T, (T x), x)                          \
  MATH1(logb, T) MATH(i32, ilogb, T, (T x), x) MATH2(nextafter, T)                                 \
  MATH2(fmod, T) MATH2(remainder, T) MATH(i32, remquo_quotient, T, (T x, T y), x, y)
// clang-format on
ALL(f32)
ALL(f64)

// A target may replace these with its approximations.
#define FAST(name)                                                                                 \
  EXPORT(f32, fast_##name, (f32 x), "anywarp.math.fast_" #name ".f32") { return name(x); }
// clang-format off
FAST(exp) FAST(exp10) FAST(log) FAST(log2) FAST(log10) FAST(sin) FAST(cos) FAST(tan)
// clang-format on
EXPORT(f32, fast_pow, (f32 x, f32 y), "anywarp.math.fast_pow.f32") { return pow(x, y); }
EXPORT(f32, fast_divide, (f32 x, f32 y), "anywarp.math.fast_divide.f32") { return x / y; }
