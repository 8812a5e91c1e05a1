// The complex functions on float2 and double2, under a vendor's prefix: `cu` or `hip`.
#pragma once

#include "divide.h"

#define __ANYWARP_COMPLEX_VECTOR(vendor, Name, Real, f)                                            \
  typedef Real##2 Name;                                                                            \
  static __ANYWARP_ANYWHERE Name make_##Name(Real re, Real im) { return {re, im}; }                \
  static __ANYWARP_ANYWHERE Real vendor##Creal##f(Name z) { return z.x; }                          \
  static __ANYWARP_ANYWHERE Real vendor##Cimag##f(Name z) { return z.y; }                          \
  static __ANYWARP_ANYWHERE Real vendor##Cabs##f(Name z) { return hypot(z.x, z.y); }               \
  static __ANYWARP_ANYWHERE Name vendor##Conj##f(Name z) { return {z.x, -z.y}; }                   \
  static __ANYWARP_ANYWHERE Name vendor##Cadd##f(Name z, Name w) {                                 \
    return {z.x + w.x, z.y + w.y};                                                                 \
  }                                                                                                \
  static __ANYWARP_ANYWHERE Name vendor##Csub##f(Name z, Name w) {                                 \
    return {z.x - w.x, z.y - w.y};                                                                 \
  }                                                                                                \
  static __ANYWARP_ANYWHERE Name vendor##Cmul##f(Name z, Name w) {                                 \
    return {z.x * w.x - z.y * w.y, z.x * w.y + z.y * w.x};                                         \
  }                                                                                                \
  static __ANYWARP_ANYWHERE Name vendor##Cdiv##f(Name z, Name w) {                                 \
    return __anywarp::divide_complex<Name>(z.x, z.y, w.x, w.y);                                    \
  }                                                                                                \
  static __ANYWARP_ANYWHERE Name vendor##Cfma##f(Name z, Name w, Name sum) {                       \
    return {-z.y * w.y + (z.x * w.x + sum.x), z.y * w.x + (z.x * w.y + sum.y)};                    \
  }

#define __ANYWARP_COMPLEX_VECTORS(vendor)                                                          \
  __ANYWARP_COMPLEX_VECTOR(vendor, vendor##FloatComplex, float, f)                                 \
  __ANYWARP_COMPLEX_VECTOR(vendor, vendor##DoubleComplex, double, )                                \
  typedef float2 vendor##Complex;                                                                  \
  static __ANYWARP_ANYWHERE float2 make_##vendor##Complex(float re, float im) { return {re, im}; } \
  static __ANYWARP_ANYWHERE double2 vendor##ComplexFloatToDouble(float2 z) { return {z.x, z.y}; }  \
  static __ANYWARP_ANYWHERE float2 vendor##ComplexDoubleToFloat(double2 z) {                       \
    return {(float)z.x, (float)z.y};                                                               \
  }
