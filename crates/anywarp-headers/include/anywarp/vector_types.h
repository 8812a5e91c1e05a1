// char1 to double4, their make_ functions, and dim3.
//
// The member type __anywarp_vector is the element. It also tells the compiler to describe such a
// kernel parameter as a vector.
#pragma once

#ifdef __HIP__
#include "hip_vectors.h"
#else
#define __ANYWARP_VECTOR(name, T, alignment, ...)                                                  \
  struct __align__(alignment) name {                                                               \
    typedef T __anywarp_vector;                                                                    \
    T __VA_ARGS__;                                                                                 \
  };
#define __ANYWARP_VECTORS(name, T)                                                                 \
  __ANYWARP_VECTOR(name##1, T, sizeof(T), x)                                                       \
  __ANYWARP_VECTOR(name##2, T, 2 * sizeof(T), x, y)                                                \
  __ANYWARP_VECTOR(name##3, T, sizeof(T), x, y, z)                                                 \
  __ANYWARP_VECTOR(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16, x, y, z, w)                     \
  __ANYWARP_ANYWHERE name##1 make_##name##1(T x) { return {x}; }                                   \
  __ANYWARP_ANYWHERE name##2 make_##name##2(T x, T y) { return {x, y}; }                           \
  __ANYWARP_ANYWHERE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                   \
  __ANYWARP_ANYWHERE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#endif

#ifdef __HIP__
__ANYWARP_VECTORS(char, char)
#else
__ANYWARP_VECTORS(char, signed char)
#endif
__ANYWARP_VECTORS(uchar, unsigned char)
__ANYWARP_VECTORS(short, short)
__ANYWARP_VECTORS(ushort, unsigned short)
__ANYWARP_VECTORS(int, int)
__ANYWARP_VECTORS(uint, unsigned)
__ANYWARP_VECTORS(long, long)
__ANYWARP_VECTORS(ulong, unsigned long)
__ANYWARP_VECTORS(longlong, long long)
__ANYWARP_VECTORS(ulonglong, unsigned long long)
__ANYWARP_VECTORS(float, float)
__ANYWARP_VECTORS(double, double)

#ifndef __HIP__
// CUDA 13's names. Programs that see version 12 define these themselves, so the first is an alias,
// which may be repeated, and the functions are templates, which give way.
#define __ANYWARP_ALIGNED_VECTORS(name, T)                                                         \
  typedef name##4 name##4_16a;                                                                     \
  __ANYWARP_VECTOR(name##4_32a, T, 32, x, y, z, w)                                                 \
  template <class = void> __ANYWARP_ANYWHERE name##4_16a make_##name##4_16a(T x, T y, T z, T w) {  \
    return {x, y, z, w};                                                                           \
  }                                                                                                \
  template <class = void> __ANYWARP_ANYWHERE name##4_32a make_##name##4_32a(T x, T y, T z, T w) {  \
    return {x, y, z, w};                                                                           \
  }
__ANYWARP_ALIGNED_VECTORS(long, long)
__ANYWARP_ALIGNED_VECTORS(ulong, unsigned long)
__ANYWARP_ALIGNED_VECTORS(longlong, long long)
__ANYWARP_ALIGNED_VECTORS(ulonglong, unsigned long long)
__ANYWARP_ALIGNED_VECTORS(double, double)
#endif

struct dim3 {
  typedef unsigned __anywarp_vector;
  unsigned x, y, z;
  __ANYWARP_ANYWHERE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
  __ANYWARP_ANYWHERE constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __ANYWARP_ANYWHERE constexpr operator uint3() const { return {x, y, z}; }
};
