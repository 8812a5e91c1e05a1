// Sums an array with a grid-stride loop, warp shuffles and one atomic per warp. A template is a
// kernel once it is instantiated, and its name then includes the arguments.
//
// anywarp run sum.cu --kernel 'sum<int>' --grid 8 --block 256 -- 10000 iota:10000 zeros:1
// prints: total = [49995000]
//
// anywarp run sum.cu --kernel 'sum<float>' --grid 1 --block 32 -- 3 '[0.5,0.25,8]' zeros:1
// prints: total = [8.75]

template <typename T> __global__ void sum(int n, const T *values, T *total)
{
    T partial = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        partial += values[i];
    for (int offset = warpSize / 2; offset > 0; offset /= 2)
        partial += __shfl_down_sync(0xffffffff, partial, offset);
    if (threadIdx.x % warpSize == 0)
        atomicAdd(total, partial);
}

template __global__ void sum<int>(int, const int *, int *);
template __global__ void sum<float>(int, const float *, float *);
