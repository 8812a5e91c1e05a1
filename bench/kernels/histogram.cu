constexpr int BINS = 256;

__global__ void histogram(int n, const unsigned char *data, unsigned *counts)
{
    __shared__ unsigned bins[BINS];
    int tid = threadIdx.x;
    for (int b = tid; b < BINS; b += blockDim.x)
        bins[b] = 0;
    __syncthreads();

    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&bins[data[i]], 1u);
    __syncthreads();

    for (int b = tid; b < BINS; b += blockDim.x)
        atomicAdd(&counts[b], bins[b]);
}
