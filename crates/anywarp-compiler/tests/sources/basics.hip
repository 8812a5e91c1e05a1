#include <hip/hip_runtime.h>

#include "check.h"

#if !defined(__HIPCC__) || !defined(__HIP_DEVICE_COMPILE__) || defined(__CUDA_ARCH__)
#error HIP source must take the paths for HIP
#endif

//! run: vectors
__global__ void vectors(int *done) {
  float4 v = 2 * float4(1, 2, 3, 4) + make_float4(1, 1, 1, 1) / 2;
  v -= 0.5f;
  CHECK(v == float4(2, 4, 6, 8) && -v != v && (~int3(1) << 1) == int3(-4) && (int1(3) % 2).x == 1);
  *done = 1;
}

//! run: warps block=32 shared=4
__global__ void warps(int *done) {
  HIP_DYNAMIC_SHARED(float, largest)
  int sum = hipThreadIdx_x;
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    sum += __shfl_xor_sync(~0ull, sum, distance);
  if (warpSize == 64)
    sum += __shfl_down(sum, 32, 64);
  CHECK(sum == 496 && __ballot_sync(~0ull, 1) == 0xffffffffull && __lane_id() == threadIdx.x);
  *largest = -1;
  __syncthreads();
  atomicMax(largest, (float)threadIdx.x);
  __syncthreads();
  CHECK(*largest == 31);
  *done = 1;
}

template <int Lanes> __device__ int reduce(int v) {
  for (int distance = Lanes / 2; distance > 0; distance /= 2)
    v += __shfl_down(v, distance);
  return v;
}

//! refuse-somewhere: wide_loop basics.hip:36:10 assumes 64 lanes
__global__ void wide_loop(int *p) { *p = reduce<64>(*p); }
__global__ void wide_width(int *p) { *p = __shfl(*p, 0, 64); } //! refuse: wide_width 64 lanes
__global__ void wide_lane(int *p) { *p = __shfl(*p, 63); }     //! refuse: wide_lane 64 lanes

//! run: narrow_loop
__global__ void narrow_loop(int *done) { *done = reduce<32>(0) | 1 ? 1 : 0; }

//! run: unknown_distance arg=0
//! trap: unknown_distance arg=32
__global__ void unknown_distance(int *done, int distance) { *done = __shfl_down(1, distance); }
