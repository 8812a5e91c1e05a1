// CUDA's 16-bit and 8-bit floats, as parameters and in what only the device has.
//
// run: --kernel halves --grid 1 --block 2 -- 1.5 [4,9] zeros:12 zeros:2
// expect: out = 2 3 7.5 15 3 2 1 0 16 512 1 1
// expect: total = 13 3
//
// run: --kernel bfloats --grid 1 --block 2 -- [257,-3] zeros:8
// expect: out = 256 -3 258 -3 512 -6 253 253
//
// run: --kernel bytes --grid 1 --block 4 -- [0.3,17,500,-1e9] zeros:12
// expect: out = 0.3125 16 448 -448 0.3125 16 512 -57344 0.5 6 6 -6

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp8.h>

__global__ void halves(half a, const half *x, float *out, half2 *total)
{
    int t = threadIdx.x;
    out[t] = hsqrt(x[t]);
    out[2 + t] = __hfma(a, x[t], a);
    out[4 + t] = __shfl_xor_sync(3, hsqrt(x[t]), 1);
    out[6 + t] = __hfma_sat(x[t], __float2half(-1), __int2half_rn(6));
    out[8 + t] = __high2float(h2exp2(__half2half2(x[t])));
    out[10 + t] = x[t] > a && __half2int_rn(a) == 2;
    half2 pair;
    pair = {};
    atomicAdd(total, pair + make_half2(x[t], a));
}

__global__ void bfloats(const float *x, float *out)
{
    __shared__ __nv_bfloat16 sum;
    int t = threadIdx.x;
    __nv_bfloat16 nearest = x[t];
    sum = 0;
    __syncthreads();
    atomicAdd(&sum, nearest);
    __syncthreads();
    out[t] = nearest;
    out[2 + t] = __float2bfloat16_ru(x[t]);
    out[4 + t] = __low2float(__hadd2(__bfloat162bfloat162(nearest), __float2bfloat162_rn(x[t])));
    out[6 + t] = sum;
}

__global__ void bytes(const float *x, float *out)
{
    int t = threadIdx.x;
    out[t] = float(__nv_fp8_e4m3(x[t]));
    out[4 + t] = float(__nv_fp8_e5m2(x[t]));
    out[8 + t] = float(__nv_fp4_e2m1(x[t]));
}
