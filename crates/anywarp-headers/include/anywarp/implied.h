// What nvcc or hipcc includes by itself, with what that and the host's usual headers bring in.
#pragma once
#pragma clang system_header

#ifdef __HIP__
#include <hip/hip_runtime.h>
#else
#include <cuda_runtime.h>
#endif

#include <algorithm>
#include <limits>
#include <stdint.h>
#include <utility>
