// HIP's names for the small floats, with AMD's own 8-bit format, which has no infinity or -0.
//
// run: --kernel convert --grid 1 --block 2 -- [3.3,-300] zeros:10
// expect: out = 3.3007813 -300 3.296875 -300 3.296875 -300 3.25 -240 25 25

#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_complex.h>
#include <hip/hip_fp16.h>
#include <hip/hip_fp8.h>

__global__ void convert(const float *x, float *out)
{
    int t = threadIdx.x;
    out[t] = __half2float(__float2half(x[t]));
    out[2 + t] = __bfloat162float(__float2bfloat16(x[t]));
    out[4 + t] = float(hip_bfloat16(x[t]));
    out[6 + t] = float(__hip_fp8_e4m3_fnuz(x[t]));
    hipFloatComplex z = make_hipFloatComplex(3, 4);
    out[8 + t] = hipCrealf(hipCmulf(z, hipConjf(z)));
}
