// Math that the importer defines, under libdevice's names, only for a program that calls it.
#pragma once

#define __ANYWARP_LIBDEVICE(result, name, parameters, symbol)                                      \
  __host__ __device__ result name parameters __asm__("__nv_" #symbol);
#define __ANYWARP_OVERLOADS(name, floats, doubles)                                                 \
  __ANYWARP_LIBDEVICE(float, name##f, floats, name##f)                                             \
  __ANYWARP_LIBDEVICE(float, name, floats, name##f)                                                \
  __ANYWARP_LIBDEVICE(double, name, doubles, name)

__ANYWARP_OVERLOADS(j0, (float), (double))
__ANYWARP_OVERLOADS(j1, (float), (double))
__ANYWARP_OVERLOADS(jn, (int, float), (int, double))
__ANYWARP_OVERLOADS(y0, (float), (double))
__ANYWARP_OVERLOADS(y1, (float), (double))
__ANYWARP_OVERLOADS(yn, (int, float), (int, double))
__ANYWARP_OVERLOADS(cyl_bessel_i0, (float), (double))
__ANYWARP_OVERLOADS(cyl_bessel_i1, (float), (double))
__ANYWARP_LIBDEVICE(float, normf, (int, const float *), normf)
__ANYWARP_LIBDEVICE(double, norm, (int, const double *), norm)
__ANYWARP_LIBDEVICE(float, rnormf, (int, const float *), rnormf)
__ANYWARP_LIBDEVICE(double, rnorm, (int, const double *), rnorm)
__ANYWARP_LIBDEVICE(float, __frsqrt_rn, (float), frsqrt_rn)

#define __ANYWARP_DIRECTED(T, name, ...)                                                           \
  __ANYWARP_LIBDEVICE(T, __##name##_rz, (__VA_ARGS__), name##_rz)                                  \
  __ANYWARP_LIBDEVICE(T, __##name##_ru, (__VA_ARGS__), name##_ru)                                  \
  __ANYWARP_LIBDEVICE(T, __##name##_rd, (__VA_ARGS__), name##_rd)
#define __ANYWARP_DIRECTED_ARITHMETIC(T, prefix, fma)                                              \
  __ANYWARP_DIRECTED(T, prefix##add, T, T)                                                         \
  __ANYWARP_DIRECTED(T, prefix##sub, T, T)                                                         \
  __ANYWARP_DIRECTED(T, prefix##mul, T, T)                                                         \
  __ANYWARP_DIRECTED(T, prefix##div, T, T)                                                         \
  __ANYWARP_DIRECTED(T, prefix##rcp, T)                                                            \
  __ANYWARP_DIRECTED(T, prefix##sqrt, T)                                                           \
  __ANYWARP_DIRECTED(T, fma, T, T, T)
__ANYWARP_DIRECTED_ARITHMETIC(float, f, fmaf)
__ANYWARP_DIRECTED_ARITHMETIC(double, d, fma)
__ANYWARP_DIRECTED(float, fmaf_ieee, float, float, float)
__ANYWARP_DEVICE float __fmaf_ieee_rn(float x, float y, float z) { return fma(x, y, z); }

#if __ANYWARP_SINCE(1000) && !defined(__HIP__)
#define __ANYWARP_PAIRED(mode)                                                                     \
  __ANYWARP_DEVICE float2 __fadd2_##mode(float2 a, float2 b) {                                     \
    return {__fadd_##mode(a.x, b.x), __fadd_##mode(a.y, b.y)};                                     \
  }                                                                                                \
  __ANYWARP_DEVICE float2 __fmul2_##mode(float2 a, float2 b) {                                     \
    return {__fmul_##mode(a.x, b.x), __fmul_##mode(a.y, b.y)};                                     \
  }                                                                                                \
  __ANYWARP_DEVICE float2 __ffma2_##mode(float2 a, float2 b, float2 c) {                           \
    return {__fmaf_##mode(a.x, b.x, c.x), __fmaf_##mode(a.y, b.y, c.y)};                           \
  }
__ANYWARP_PAIRED(rn) __ANYWARP_PAIRED(rz) __ANYWARP_PAIRED(ru) __ANYWARP_PAIRED(rd)
#endif
