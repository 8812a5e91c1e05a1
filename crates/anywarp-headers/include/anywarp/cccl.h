// Shows NVIDIA's CCCL (CUB, Thrust and libcu++) the environment that NVRTC gives it. With any other
// compiler it expects the host's C++ library.
#pragma once

#undef __clang__
#undef __GNUC__

// CCCL then takes us for a compiler with no system headers, and clang would warn of much in it.
#define _CCCL_IMPLICIT_SYSTEM_HEADER_CLANG

#define __NV_BUILTIN_INITIALIZER_LIST
#define __ANYWARP_CCCL

#include <cuda_runtime.h>
#include <initializer_list>
#include <type_traits>

// Its templates name these, and NVRTC looks only at the templates that are used.
enum cudaDeviceAttr : int;
#define cudaStreamLegacy cudaStream_t(1)
namespace cub {
template <class _Stream> __host__ __device__ cudaError_t SyncStream(_Stream);
}
