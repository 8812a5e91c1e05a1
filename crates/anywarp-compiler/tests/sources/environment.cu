#include <assert.h>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <cuda_runtime.h>
#include <cuda_runtime_api.h>
#include <device_launch_parameters.h>
#include <math.h>
#include <stdint.h>
#include <vector_types.h>

#include "check.h"

#if defined(__HIP__) || defined(__HIPCC__) || defined(__HIP_DEVICE_COMPILE__) || defined(__NVPTX__)
#error CUDA source must not take the paths for HIP or for one target
#endif

static_assert(__CUDA_ARCH__ == 890 && __CUDACC__ && __cplusplus == 201703);
static_assert(char(-1) < 0 && sizeof(long) == 8 && sizeof(size_t) == 8 && sizeof(void *) == 8);
static_assert(__is_same(std::int64_t, long) && __is_same(uint8_t, unsigned char));
static_assert(INT32_MIN == -2147483648L && UINT64_MAX + 1 == 0 && UINT_MAX + 1 == 0);
static_assert(LLONG_MIN < 0 && CHAR_MIN == -128 && 1 + FLT_EPSILON / 2 == 1 && DBL_MAX > 1e308);
static_assert(alignof(char4) == 4 && alignof(short4) == 8 && alignof(float2) == 8);
static_assert(alignof(float3) == 4 && sizeof(float3) == 12 && alignof(double4) == 16);
static_assert(offsetof(float4, w) == 12 && warpSize == 32 && __is_aggregate(int2));

// Programs define these themselves, since CUDA does not.
__device__ float2 operator+(float2 a, float2 b) { return make_float2(a.x + b.x, a.y + b.y); }
typedef unsigned int uint;

__noinline__ __device__ unsigned volume(dim3 d) { return d.x * d.y * d.z; }

//! run: indices grid=2,3,4 block=5,6,7
__global__ void indices(int *done) {
  auto thread = threadIdx;
  uint3 block = blockIdx;
  CHECK(volume(blockDim) == 210 && volume(gridDim) == 24);
  CHECK(blockDim.x == 5 && blockDim.y == 6 && gridDim.x == 2 && gridDim.z == 4);
  if (thread.x == 4 && thread.y == 5 && thread.z == 6 && block.x == 1 && block.y == 2 && block.z == 3)
    *done += 1;
}

struct Pair {
  int a, b;
};

//! run: memory arg=3,4 arg=5,6,7,8
__global__ void memory(int *done, Pair pair, const int4 v) {
  Pair copy;
  std::memcpy(&copy, &pair, sizeof pair);
  memset(&pair, 0xff, sizeof pair.a);
  CHECK(copy.a == 3 && pair.a == -1 && pair.b == 4 && __ldg(&v.w) == 8);
  CHECK((new (&copy) Pair{9, 10})->b == 10 && (make_float2(1, 2) + float2{3, 4}).y == 6);
  // Kernels pun types through pointers all the time.
  float one = 1;
  CHECK(*(int *)&one == 0x3f800000);
  *done = 1;
}
//! lacks: !tbaa

//! run: casts_saturate arg=1
__global__ void casts_saturate(int *done, int one) {
  int top = (int)INFINITY, bottom = (int)(one * -1e20f);
  CHECK(top == INT_MAX && bottom == INT_MIN);
  *done = 1;
}

//! has: call float @anywarp.math.sin.f32(float 1.000000e+00)
//! has: call double @anywarp.math.exp.f64(double 2.000000e+00)
//! has: @anywarp.math.fmod.f32
//! has: @llvm.fmuladd.f32
__global__ void math_is_not_folded(float *p) {
  p[0] = std::sin(1.0f) + __builtin_exp(2.0) + __builtin_fmodf(p[1], 3);
  p[1] = p[1] * p[2] + p[3];
}

//! trap: traps
__global__ void traps(int *done) { __trap(); }
