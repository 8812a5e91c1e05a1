// What relies on the lanes of a warp running apart, or on a fence that macOS 14 lacks, is warned of.

__global__ void lock(int *held, int *total)
{
    while (atomicCAS(held, 0, 1) != 0) { // warning: this loop waits for another thread
    }
    __threadfence(); // warning: `metal-macos15` has one
    *total += 1;
    __threadfence();
    atomicExch(held, 0);
}

__global__ void sides(int *out)
{
    int i = threadIdx.x;
    if (i % 2)
        out[i] = __shfl_xor_sync(~0u, i, 1); // warning: lanes take turns
    else
        out[i] = -__shfl_xor_sync(~0u, i * i, 3); // warning: lanes take turns
}

__global__ void quiet(int *out)
{
    assert(out);
    __threadfence_block();
    printf("%p\n", malloc(atomicCAS(out, 0, 1)));
}
