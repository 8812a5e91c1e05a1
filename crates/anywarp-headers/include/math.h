// The functions are in the prelude; this adds their names in std.
#pragma once

#define __ANYWARP_STD(name) using ::name; using ::name##f;

#define MAXFLOAT __FLT_MAX__
typedef float float_t;
typedef double double_t;

namespace std {
using ::double_t;
using ::float_t;
// Each has a line of its own, so that a program parses only the functions that it names.
__ANYWARP_STD(acos)
__ANYWARP_STD(acosh)
__ANYWARP_STD(asin)
__ANYWARP_STD(asinh)
__ANYWARP_STD(atan)
__ANYWARP_STD(atan2)
__ANYWARP_STD(atanh)
__ANYWARP_STD(cbrt)
__ANYWARP_STD(ceil)
__ANYWARP_STD(copysign)
__ANYWARP_STD(cos)
__ANYWARP_STD(cosh)
__ANYWARP_STD(erf)
__ANYWARP_STD(erfc)
__ANYWARP_STD(exp)
__ANYWARP_STD(exp2)
__ANYWARP_STD(expm1)
__ANYWARP_STD(fabs)
__ANYWARP_STD(fdim)
__ANYWARP_STD(floor)
__ANYWARP_STD(fma)
__ANYWARP_STD(fmax)
__ANYWARP_STD(fmin)
__ANYWARP_STD(fmod)
__ANYWARP_STD(frexp)
__ANYWARP_STD(hypot)
__ANYWARP_STD(ilogb)
__ANYWARP_STD(ldexp)
__ANYWARP_STD(lgamma)
__ANYWARP_STD(llrint)
__ANYWARP_STD(llround)
__ANYWARP_STD(log)
__ANYWARP_STD(log10)
__ANYWARP_STD(log1p)
__ANYWARP_STD(log2)
__ANYWARP_STD(logb)
__ANYWARP_STD(lrint)
__ANYWARP_STD(lround)
__ANYWARP_STD(modf)
__ANYWARP_STD(nan)
__ANYWARP_STD(nearbyint)
__ANYWARP_STD(nextafter)
__ANYWARP_STD(pow)
__ANYWARP_STD(remainder)
__ANYWARP_STD(remquo)
__ANYWARP_STD(rint)
__ANYWARP_STD(round)
__ANYWARP_STD(scalbln)
__ANYWARP_STD(scalbn)
__ANYWARP_STD(sin)
__ANYWARP_STD(sinh)
__ANYWARP_STD(sqrt)
__ANYWARP_STD(tan)
__ANYWARP_STD(tanh)
__ANYWARP_STD(tgamma)
__ANYWARP_STD(trunc)
using ::abs;
using ::fpclassify;
using ::isfinite;
using ::isgreater;
using ::isgreaterequal;
using ::isinf;
using ::isless;
using ::islessequal;
using ::islessgreater;
using ::isnan;
using ::isnormal;
using ::isunordered;
using ::signbit;
} // namespace std
