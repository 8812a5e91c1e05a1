// Atomic functions. As in CUDA, they are relaxed: they order no other memory access.
// For nvptx64 clang widens every scope to the whole system, so the importer reads it from the name.
#pragma once

// Defines name(T *, T), with its _block and _system forms.
#define __ANYWARP_SCOPES(define, name, ...)                                                        \
  define(name, __MEMORY_SCOPE_DEVICE, __VA_ARGS__)                                                 \
  define(name##_block, __MEMORY_SCOPE_WRKGRP, __VA_ARGS__)                                         \
  define(name##_system, __MEMORY_SCOPE_SYSTEM, __VA_ARGS__)

#define __ANYWARP_UPDATE_IN(name, scope, operation, T)                                             \
  __ANYWARP_DEVICE T name(T *address, T value) {                                                   \
    return __scoped_atomic_##operation(address, value, __ATOMIC_RELAXED, scope);                   \
  }
#define __ANYWARP_EXCHANGE_IN(name, scope, T)                                                      \
  __ANYWARP_DEVICE T name(T *address, T value) {                                                   \
    T old;                                                                                         \
    __scoped_atomic_exchange(address, &value, &old, __ATOMIC_RELAXED, scope);                      \
    return old;                                                                                    \
  }
#define __ANYWARP_COMPARE_IN(name, scope, T)                                                       \
  __ANYWARP_DEVICE T name(T *address, T expected, T value) {                                       \
    __scoped_atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_RELAXED,          \
                                     __ATOMIC_RELAXED, scope);                                     \
    return expected;                                                                               \
  }

#define __ANYWARP_UPDATE(name, operation, T)                                                       \
  __ANYWARP_SCOPES(__ANYWARP_UPDATE_IN, name, operation, T)
#define __ANYWARP_EXCHANGE(T) __ANYWARP_SCOPES(__ANYWARP_EXCHANGE_IN, atomicExch, T)
#define __ANYWARP_COMPARE(T) __ANYWARP_SCOPES(__ANYWARP_COMPARE_IN, atomicCAS, T)
#define __ANYWARP_ORDERED(T)                                                                       \
  __ANYWARP_UPDATE(atomicMin, fetch_min, T) __ANYWARP_UPDATE(atomicMax, fetch_max, T)
#define __ANYWARP_BITWISE(T)                                                                       \
  __ANYWARP_UPDATE(atomicAnd, fetch_and, T)                                                        \
  __ANYWARP_UPDATE(atomicOr, fetch_or, T) __ANYWARP_UPDATE(atomicXor, fetch_xor, T)
#define __ANYWARP_INTEGER_ATOMICS(T)                                                               \
  __ANYWARP_UPDATE(atomicAdd, fetch_add, T)                                                        \
  __ANYWARP_EXCHANGE(T) __ANYWARP_COMPARE(T) __ANYWARP_ORDERED(T) __ANYWARP_BITWISE(T)

__ANYWARP_INTEGER_ATOMICS(int)
__ANYWARP_INTEGER_ATOMICS(unsigned)
__ANYWARP_INTEGER_ATOMICS(unsigned long long)
__ANYWARP_ORDERED(long long)
__ANYWARP_BITWISE(long long)
__ANYWARP_UPDATE(atomicSub, fetch_sub, int)
__ANYWARP_UPDATE(atomicSub, fetch_sub, unsigned)
__ANYWARP_UPDATE(atomicInc, fetch_uinc, unsigned)
__ANYWARP_UPDATE(atomicDec, fetch_udec, unsigned)
__ANYWARP_UPDATE(atomicAdd, fetch_add, float)
__ANYWARP_EXCHANGE(float)

#if __ANYWARP_SINCE(600)
__ANYWARP_UPDATE(atomicAdd, fetch_add, double)
#endif
#if __ANYWARP_SINCE(700)
__ANYWARP_COMPARE(unsigned short)
#endif

#if __ANYWARP_SINCE(900) && !defined(__HIP__)
// Each element is updated atomically, and the vector as a whole is not.
#define __ANYWARP_ADD_VECTORS(name)                                                                \
  __ANYWARP_DEVICE float2 name(float2 *p, float2 v) {                                              \
    return {name(&p->x, v.x), name(&p->y, v.y)};                                                   \
  }                                                                                                \
  __ANYWARP_DEVICE float4 name(float4 *p, float4 v) {                                              \
    return {name(&p->x, v.x), name(&p->y, v.y), name(&p->z, v.z), name(&p->w, v.w)};               \
  }
__ANYWARP_ADD_VECTORS(atomicAdd)
__ANYWARP_ADD_VECTORS(atomicAdd_block)
__ANYWARP_ADD_VECTORS(atomicAdd_system)

template <class T, bool = sizeof(T) == 16> struct __anywarp_wide {};
template <class T> struct __anywarp_wide<T, true> { typedef T type; };
__device__ void __anywarp_no_wide_atomic() __attribute__((error(
    "an atomic of 128 bits is not supported")));
#define __ANYWARP_WIDE(name, scope, ...)                                                           \
  template <class T> __ANYWARP_DEVICE typename __anywarp_wide<T>::type name(T *p, __VA_ARGS__) {   \
    __anywarp_no_wide_atomic();                                                                    \
    return *p;                                                                                     \
  }
__ANYWARP_SCOPES(__ANYWARP_WIDE, atomicCAS, T, T)
__ANYWARP_SCOPES(__ANYWARP_WIDE, atomicExch, T)
#endif

#ifdef __HIP__
#define __ANYWARP_HIP_FLOAT_ATOMICS(T)                                                             \
  __ANYWARP_UPDATE(atomicSub, fetch_sub, T)                                                        \
  __ANYWARP_COMPARE(T) __ANYWARP_ORDERED(T)
// All memory is of the kind on which the unsafe forms work.
#define __ANYWARP_HIP_ALIAS(name, operation)                                                       \
  __ANYWARP_UPDATE_IN(name, __MEMORY_SCOPE_DEVICE, operation, float)                               \
  __ANYWARP_UPDATE_IN(name, __MEMORY_SCOPE_DEVICE, operation, double)
__ANYWARP_HIP_ALIAS(safeAtomicAdd, fetch_add)
__ANYWARP_HIP_ALIAS(safeAtomicMin, fetch_min)
__ANYWARP_HIP_ALIAS(safeAtomicMax, fetch_max)
__ANYWARP_HIP_ALIAS(unsafeAtomicAdd, fetch_add)
__ANYWARP_HIP_ALIAS(unsafeAtomicMin, fetch_min)
__ANYWARP_HIP_ALIAS(unsafeAtomicMax, fetch_max)
__ANYWARP_DEVICE void atomicAddNoRet(float *address, float value) { atomicAdd(address, value); }
__ANYWARP_HIP_FLOAT_ATOMICS(float)
__ANYWARP_HIP_FLOAT_ATOMICS(double)
__ANYWARP_EXCHANGE(double)
__ANYWARP_INTEGER_ATOMICS(unsigned long)
__ANYWARP_UPDATE(atomicSub, fetch_sub, unsigned long)
__ANYWARP_UPDATE(atomicSub, fetch_sub, unsigned long long)
#endif
