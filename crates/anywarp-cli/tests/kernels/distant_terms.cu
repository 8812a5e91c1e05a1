// An index into shared memory whose terms are huge, and cancel.
//
// run: --kernel look_up --grid 1 --block 4 -- [4294967299,4294967297,4294967298,4294967296]
//     -4294967296 zeros:4
// expect: out = 30 10 20 0

__global__ void look_up(const long *keys, long offset, int *out)
{
    __shared__ int tile[32];
    tile[threadIdx.x] = 10 * threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = tile[offset + keys[threadIdx.x]];
}
