// Threads that return early do nothing more, and a barrier does not wait for them.
//
// run: --kernel returns --grid 1 --block 40 -- zeros:40
// expect: out = 2 -1 -1 0 -1 2 3 0 5 -1 2 0 3 -1 4 0 5 -1 3 0 2 4 -1 0 3 2 -1 0 4 -1 2 0 5 -1 -1 0
//     3 -1 -1 0
//
// run: --kernel before_barrier --grid 1 --block 128 -- 45 zeros:48
// expect: out = -44..0 0*3

__global__ void returns(int *out)
{
    int i = threadIdx.x;
    if (i % 4 == 3)
        return;
    for (int k = 2; k < 6; k++) {
        out[i] = k;
        if (i % (k + 3) == 0)
            return;
    }
    out[i] = -1;
}

__global__ void before_barrier(int n, int *out)
{
    __shared__ int values[128];
    int i = threadIdx.x;
    if (i >= n)
        return;
    values[n - 1 - i] = -i;
    __syncthreads();
    out[i] = values[i];
}
