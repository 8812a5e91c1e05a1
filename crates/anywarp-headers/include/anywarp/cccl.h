// Shows NVIDIA's CCCL (CUB, Thrust and libcu++) the environment that NVRTC gives it. With any other
// compiler it expects the host's C++ library.
#pragma once

#undef __clang__
#undef __GNUC__

// CCCL then takes us for a compiler with no system headers, and clang would warn of much in it.
#define _CCCL_IMPLICIT_SYSTEM_HEADER_CLANG

#include <cuda_runtime.h>
#include <initializer_list>
