// What CUDA and HIP device code may use with no #include. It is parsed before the user's -D.
#pragma once
#pragma clang system_header

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
// Hints that cannot change a result.
#define __grid_constant__
#define __maxnreg__(registers)
#define __inline_hint__

#define NULL __null
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef unsigned short ushort;
typedef unsigned int uint;

#define __ANYWARP_DEVICE __device__ __forceinline__
#define __ANYWARP_ANYWHERE __host__ __device__ __forceinline__

// Whether CUDA has a function from this __CUDA_ARCH__ on. Programs define those that it lacks.
#ifdef __HIP__
#define __ANYWARP_SINCE(arch) 1
#else
#define __ANYWARP_SINCE(arch) (__CUDA_ARCH__ >= arch)
#endif

__device__ __attribute__((noreturn)) void __trap() __asm__("anywarp.trap");

#include "vector_types.h"

#include "atomics.h"
#include "math.h"
#include "rare_math.h"
#include "refused.h"
#include "target.h"

#include "packed_integers.h"
#include "threads.h"

#include "collectives.h"
#include "memory.h"

#include "clusters.h"
#include "ordered_atomics.h"

// A hint. It is a template, so that a program's own function is preferred.
template <class = void> __ANYWARP_ANYWHERE void __assume(bool) {}

extern "C" {
__ANYWARP_ANYWHERE void *memcpy(void *to, const void *from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}
__ANYWARP_ANYWHERE void *memset(void *to, int byte, size_t bytes) {
  return __builtin_memset(to, byte, bytes);
}

// clang reads `<<<...>>>` in host code as a call to this. Host code is checked, and never compiled.
int hipConfigureCall(dim3 grid, dim3 block, size_t shared_bytes = 0, void *stream = nullptr);

// Each side has its own declaration, as in CUDA, so that a program may repeat or define either.
#define __ANYWARP_C_FUNCTION(...)                                                                  \
  __host__ __VA_ARGS__;                                                                            \
  __device__ __VA_ARGS__;
__ANYWARP_C_FUNCTION(__attribute__((format(printf, 1, 2))) int printf(const char *format, ...))
__ANYWARP_C_FUNCTION(void *malloc(size_t bytes))
__ANYWARP_C_FUNCTION(void free(void *address))
__ANYWARP_C_FUNCTION(__attribute__((noreturn)) void __assert_fail(const char *, const char *,
                                                                  unsigned, const char *))
#undef __ANYWARP_C_FUNCTION
}

// CUDA lacks these two. They are templates, so that a program's own functions are preferred.
template <class = void>
__ANYWARP_ANYWHERE void *memmove(void *to, const void *from, size_t bytes) {
  return __builtin_memmove(to, from, bytes);
}
template <class = void>
__ANYWARP_ANYWHERE int memcmp(const void *left, const void *right, size_t bytes) {
  for (size_t i = 0; i < bytes; i++)
    if (int difference = ((const unsigned char *)left)[i] - ((const unsigned char *)right)[i])
      return difference;
  return 0;
}

__ANYWARP_DEVICE void *operator new(size_t, void *place) noexcept { return place; }
__ANYWARP_DEVICE void *operator new[](size_t, void *place) noexcept { return place; }

#if __has_include(<cuda/std/detail/__config>) && !defined(__HIP__)
#include "cccl.h"
#endif
