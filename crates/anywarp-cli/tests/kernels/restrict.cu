// `__restrict__` speaks of one call by one thread, and not of other calls or threads.
//
// run: --kernel running_sum --grid 1 --block 1 -- iota:17 1 16
// expect: p = 0 1 3 6 10 15 21 28 36 45 55 66 78 91 105 120 136
//
// run: --kernel neighbours --grid 1 --block 64 -- zeros:64
// expect: out = 1 0 3 2 5 4 7 6 9 8 11 10 13 12 15 14 17 16 19 18 21 20 23 22 25 24 27 26 29 28
//     31 30 33 32 35 34 37 36 39 38 41 40 43 42 45 44 47 46 49 48 51 50 53 52 55 54 57 56 59 58 61
//     60 63 62

__device__ void accumulate(int *__restrict__ sum, const int *__restrict__ term) { *sum += *term; }

__global__ void running_sum(int *p, long step, int n)
{
    for (int i = 0; i < n; i++)
        accumulate(p + (i + 1) * step, p + i * step);
}

__global__ void neighbours(int *__restrict__ out)
{
    int i = threadIdx.x;
    out[i] = 7;
    __syncthreads();
    out[i ^ 1] = i;
    __syncthreads();
    atomicMax(&out[i], out[i]);
}
