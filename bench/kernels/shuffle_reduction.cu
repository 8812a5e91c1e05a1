__device__ float warp_sum(float value)
{
    for (int offset = warpSize / 2; offset > 0; offset /= 2)
        value += __shfl_down_sync(0xffffffff, value, offset);
    return value;
}

// One partial sum per block: each warp sums by shuffles, then the first warp sums their results.
__global__ void shuffle_reduction(int n, const float *in, float *sums)
{
    __shared__ float warp_sums[32];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int lane = threadIdx.x % warpSize;
    int warp = threadIdx.x / warpSize;

    float sum = warp_sum(i < n ? in[i] : 0.0f);
    if (lane == 0)
        warp_sums[warp] = sum;
    __syncthreads();

    if (warp == 0) {
        sum = warp_sum(lane < blockDim.x / warpSize ? warp_sums[lane] : 0.0f);
        if (lane == 0)
            sums[blockIdx.x] = sum;
    }
}
