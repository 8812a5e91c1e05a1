// HIP source has its own header, and warp operations without a mask.
//
// run: --kernel warp_sums --grid 2 --block 64 -- iota:128 zeros:4
// expect: sums = 496 1520 2544 3568
//
// run: --kernel warp_sums --grid 1 --block 128 -- iota:128 zeros:4
// error: at most 64 threads

#include <hip/hip_runtime.h>

extern "C" __global__ void __launch_bounds__(64) warp_sums(const int *in, int *sums)
{
    int value = in[hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x];
    for (int offset = warpSize / 2; offset > 0; offset /= 2)
        value += __shfl_down(value, offset);
    if (threadIdx.x % warpSize == 0)
        sums[(blockIdx.x * blockDim.x + threadIdx.x) / warpSize] = value;
}
