// A kernel whose lanes take turns says so.
//
// skip: cpu: its lanes are independent anyway
// run: --kernel exchange --grid 1 --block 4 -- zeros:4
// expect: out = -101 200 -103 202
// warning: turns.cu:16
// warning: take turns
//
// run: --kernel wait --grid 1 --block 2 -- zeros:1
// warning: turns.cu:23
// expect: flag = 1

__global__ void exchange(int *out)
{
    if (int lane = threadIdx.x; lane & 1)
        out[lane] = __shfl_xor_sync(15, lane + 100, 1);
    else
        out[lane] = -__shfl_xor_sync(15, lane + 200, 1);
}

__global__ void wait(volatile int *flag)
{
    while (threadIdx.x == 0 && *flag == 0) {
    }
    *flag = 1;
}
