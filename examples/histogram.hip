// Counts values into equal bins: each block counts in dynamic shared memory, then adds its counts
// to the result. The bins are described by a struct that is passed by value.
//
// anywarp run histogram.hip --kernel histogram --grid 4 --block 64 --shared 16 -- 1000 iota:1000 '{100,256,4}' zeros:4
// prints: counts = [256, 256, 256, 132]

#include <hip/hip_runtime.h>

struct Bins {
    float start;
    float width;
    int count;
};

__global__ void histogram(int n, const float *values, Bins bins, unsigned *counts)
{
    extern __shared__ unsigned block_counts[];
    for (int b = threadIdx.x; b < bins.count; b += blockDim.x)
        block_counts[b] = 0;
    __syncthreads();

    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        float bin = floorf((values[i] - bins.start) / bins.width);
        if (bin >= 0 && bin < bins.count)
            atomicAdd(&block_counts[static_cast<int>(bin)], 1u);
    }
    __syncthreads();

    for (int b = threadIdx.x; b < bins.count; b += blockDim.x)
        atomicAdd(&counts[b], block_counts[b]);
}
