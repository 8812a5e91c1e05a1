// The device API is in the prelude. This adds the C headers that programs count on it to include.
#pragma once

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CUDART_VERSION 12090

enum cudaSharedMemConfig {
  cudaSharedMemBankSizeDefault,
  cudaSharedMemBankSizeFourByte,
  cudaSharedMemBankSizeEightByte
};
struct cudaPitchedPtr { void *ptr; size_t pitch, xsize, ysize; };
struct cudaExtent { size_t width, height, depth; };
struct cudaPos { size_t x, y, z; };

// A launch starts only when the one before it has ended, so there is nothing to wait for.
#if __ANYWARP_SINCE(900)
__ANYWARP_DEVICE void cudaGridDependencySynchronize() {}
__ANYWARP_DEVICE void cudaTriggerProgrammaticLaunchCompletion() {}
#endif

// Host code is never run. These let the functions that launch kernels instantiate them.
typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef enum cudaError { cudaSuccess, cudaErrorInvalidValue } cudaError_t;
#ifndef __ANYWARP_DEVICE_BY_DEFAULT
__host__ cudaError_t cudaGetLastError(), cudaDeviceSynchronize();
#endif
__device__ cudaError_t cudaGetLastError() __ANYWARP_REFUSED(
    "dynamic parallelism (`cudaGetLastError` in a kernel) is not supported");
__device__ cudaError_t cudaDeviceSynchronize() __ANYWARP_REFUSED(
    "dynamic parallelism (`cudaDeviceSynchronize` in a kernel) is not supported");
