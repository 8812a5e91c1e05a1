// Atomics and volatile accesses of less than a word leave their neighbours alone.
//
// run: --kernel counted --grid 3 --block 40 -- [1,2,3,4,5,6,7,8] [65530,9,9] zeros:2
// expect: bytes = 106 107 108 109 110 111 112 113
// expect: shorts = 114 77 9
// expect: totals = 30.0 1.0
//
// run: --kernel marked --grid 2 --block 3 -- [9,9,9,9,9,9,9,9] zeros:6
// expect: bytes = 9 0..5 9
// expect: wide = 0 4294967297 8589934594 12884901891 17179869188 21474836485
//
// run: --kernel at_start_of_word --grid 1 --block 6 -- [3,9,4,8,1,2] zeros:2 zeros:1
// expect: peaks = 9 0
// expect: least = 1

__global__ void counted(unsigned char *bytes, unsigned short *shorts, float *totals)
{
    __shared__ float total;
    total = 0;
    __syncthreads();
    __atomic_fetch_add(&bytes[threadIdx.x % 8], 7, __ATOMIC_RELAXED);
    __atomic_fetch_add(&shorts[0], 1, __ATOMIC_RELAXED);
    unsigned short nine = 9;
    if (__atomic_compare_exchange_n(&shorts[1], &nine, 77, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        atomicAdd(&totals[1], 1.0f);
    atomicAdd(&total, 0.25f);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(&totals[0], total);
}

__global__ void marked(volatile unsigned char *bytes, volatile long long *wide)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    bytes[i + 1] = i;
    wide[i] = bytes[i + 1] * 0x100000001;
}

__global__ void at_start_of_word(const short *values, short *peaks, int *least)
{
    __shared__ unsigned char lowest;
    lowest = 200;
    __syncthreads();
    __atomic_fetch_max(peaks, values[threadIdx.x], __ATOMIC_RELAXED);
    __atomic_fetch_min(&lowest, values[threadIdx.x], __ATOMIC_RELAXED);
    __syncthreads();
    *least = lowest;
}
