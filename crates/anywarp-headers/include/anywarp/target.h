// The target test, for every language.
#pragma once
#pragma clang system_header

#define __ANYWARP_CPU 1
#define __ANYWARP_NVIDIA 2
#define __ANYWARP_AMD 3
#define __ANYWARP_METAL 4

#ifdef __device__
__host__ __device__
#endif
#if defined(__cplusplus) || defined(__OPENCL_C_VERSION__)
bool
#else
_Bool
#endif
__anywarp_target_is(int family, int version) __asm__("anywarp.target.is");
