// `anywarp.math.*`; see docs/math.md.

#include "common.h"

EXPORT(f32, rsqrt_f32, (f32 x), "anywarp.math.rsqrt.f32") { return 1 / sqrt(x); }
EXPORT(f64, rsqrt_f64, (f64 x), "anywarp.math.rsqrt.f64") { return 1 / sqrt(x); }
