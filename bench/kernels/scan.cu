constexpr int BLOCK = 256;

// Inclusive prefix sum within each block, and each group's total.
__global__ void scan(int n, const int *in, int *out, int *totals)
{
    __shared__ int sums[BLOCK];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int tid = threadIdx.x;
    sums[tid] = i < n ? in[i] : 0;
    __syncthreads();

    for (int offset = 1; offset < BLOCK; offset <<= 1) {
        int earlier = 0;
        if (tid >= offset)
            earlier = sums[tid - offset];
        __syncthreads();
        sums[tid] += earlier;
        __syncthreads();
    }
    if (i < n)
        out[i] = sums[tid];
    if (tid == BLOCK - 1)
        totals[blockIdx.x] = sums[tid];
}
