// Each block moves its positive values, in order, to the front of its part of `out`.
__global__ void ballot_compaction(int n, const int *in, int *out, int *counts)
{
    __shared__ int warp_counts[32];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int lane = threadIdx.x % warpSize;
    int warp = threadIdx.x / warpSize;

    int value = i < n ? in[i] : 0;
    bool keep = value > 0;
    unsigned kept = __ballot_sync(0xffffffff, keep);
    if (lane == 0)
        warp_counts[warp] = __popc(kept);
    __syncthreads();

    int before = __popc(kept & ((1u << lane) - 1));
    for (int w = 0; w < warp; w++)
        before += warp_counts[w];
    if (keep)
        out[blockIdx.x * blockDim.x + before] = value;
    if (threadIdx.x == blockDim.x - 1)
        counts[blockIdx.x] = before + keep;
}
