// A mask of the lanes that were active before a branch still makes its two sides meet.
//
// run: --kernel exchange --grid 1 --block 4 -- zeros:4
// expect: out = -101 200 -103 202

__global__ void exchange(int *out)
{
    int lane = threadIdx.x;
    unsigned everyone = __activemask();
    if (lane & 1)
        out[lane] = __shfl_xor_sync(everyone, lane + 100, 1);
    else
        out[lane] = -__shfl_xor_sync(everyone, lane + 200, 1);
}
