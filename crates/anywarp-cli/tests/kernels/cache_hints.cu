// Loads and stores with cache hints, pipelined copies and hints to the compiler change no result.
//
// run: --kernel widths --grid 1 --block 2 -- zeros:24
// expect: out = 3.0*12 6.0*12
//
// run: --kernel narrow --grid 1 --block 4 -- [-1,2,-3,4] [-300,300,5,6] zeros:4 zeros:4
// expect: bytes = -3 6 -9 12
// expect: shorts = -900 900 15 18
//
// run: --kernel read_only --grid 1 --block 2 -- [1,2,3,4,5,6,7,8] zeros:2
// expect: out = 15 37
//
// run: --kernel staged --grid 1 --block 2 -- [1,2,3,4,5,6,7,8] zeros:22
// expect: out = 5 6 7 8 5 0 0 0 5 6 5 1 2 3 4 1 0 0 0 1 2 1

#include <cuda_pipeline.h>

template <class T> __device__ void pass_along(T *p)
{
    __stcg(p + 1, __ldca(p));
    __stcs(p, __ldcv(p + 1));
    __stwt(p + 1, __ldlu(p));
    __stwb(p, __ldcg(p + 1));
    p[1] = __ldcs(p);
}

__global__ void __launch_bounds__(64, 2, 1) widths(float *out)
{
    float *own = (float *)__builtin_assume_aligned(out + 12 * threadIdx.x, 16);
    __builtin_assume(threadIdx.x < 2);
    __stcs(own, 3 * (threadIdx.x + 1));
    pass_along(own);
    pass_along((double *)own);
    pass_along((float4 *)own);
    pass_along((float3 *)own + 1);
    pass_along((int2 *)own + 3);
    pass_along((float2 *)own + 4);
}

__global__ void narrow(const signed char *a, const short *b, signed char *bytes, short *shorts)
{
    int t = threadIdx.x;
    __stcs(bytes + t, __ldg(a + t) + __ldcg(a + t) + __ldcs(a + t));
    __stcg(shorts + t, __ldg(b + t) + __ldcg(b + t) + __ldcs(b + t));
}

__global__ void read_only(const int *in, int *out)
{
    int4 all = __ldg((const int4 *)in + threadIdx.x);
    int2 pair = __ldg((const int2 *)in + threadIdx.x);
    int one = __ldg(in + 1 + 2 * threadIdx.x);
    out[threadIdx.x] = all.x + all.y + all.z + all.w + pair.x + pair.y + one;
}

__global__ void staged(const int *in, int *out)
{
    __shared__ __align__(16) int tile[2][12];
    int *own = tile[threadIdx.x];
    in += 4 * threadIdx.x;
    __pipeline_memcpy_async(own, in, 16);
    __pipeline_memcpy_async(own + 4, in, 16, 12);
    __pipeline_memcpy_async(own + 8, in, 8);
    __pipeline_memcpy_async(own + 10, in, 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    for (int i = 0; i < 11; i++)
        out[11 * threadIdx.x + i] = tile[1 - threadIdx.x][i];
}
