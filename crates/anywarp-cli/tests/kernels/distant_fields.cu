// Neighbouring elements of shared memory, at an index that only a large constant brings into range.
//
// run: --kernel swap --grid 1 --block 2 -- [1700000000003,1700000000010] zeros:4
// expect: out = 4 3 11 10

__global__ void swap(const long long *times, int *out)
{
    __shared__ int slots[16];
    for (int i = threadIdx.x; i < 16; i += 2)
        slots[i] = i;
    __syncthreads();
    long long at = times[threadIdx.x] - 1700000000000LL;
    int first = slots[at], second = slots[at + 1];
    slots[at] = second;
    slots[at + 1] = first;
    __syncthreads();
    out[2 * threadIdx.x] = slots[at];
    out[2 * threadIdx.x + 1] = slots[at + 1];
}
