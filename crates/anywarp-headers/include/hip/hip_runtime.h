// The device API is in the prelude. This adds the C headers that programs count on it to include.
#pragma once

#include <algorithm>
#include <limits>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// Host code is never run. These let the functions that launch kernels instantiate them.
typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;
typedef enum hipError_t { hipSuccess } hipError_t;
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, ...)                         \
  kernel<<<grid, block, shared_bytes, stream>>>(__VA_ARGS__)
