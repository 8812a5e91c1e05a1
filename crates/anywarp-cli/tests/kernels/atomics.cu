// Atomics on global and shared memory, within and between blocks. Each returns the old value.
//
// run: --kernel integers --grid 6 --block 50 -- [0,0,0,0,-1,0,0] zeros:3
// expect: ints = 44850 -600 -282 100 -256 2047 17052
// expect: words = 6 1 4294967295
//
// run: --kernel floats --grid 100 --block 33 -- zeros:2
// expect: single = 425.0 400.0
//
// run: --kernel wide_integers --grid 6 --block 50 -- zeros:1
// skip: metal: it has no 64-bit atomics
// expect: wide = 2576980377600
//
// run: --kernel doubles --grid 100 --block 33 -- zeros:1
// skip: metal: it has no `double`
// expect: twice = 26400.0
//
// run: --kernel old_values --grid 20 --block 45 -- zeros:5 zeros:900
// expect: state = 900 5 4495 9 1
// expect: drawn = 1*900
//
// run: --kernel retry_loop --grid 4 --block 40 -- [1]
// expect: product = 1412667201
//
// run: --kernel in_shared_memory --grid 50 --block 100 -- zeros:7
// expect: counts = 500 950 950 0 900 0 0

__global__ void integers(int *ints, unsigned *words)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&ints[0], i);
    atomicSub(&ints[1], 2);
    atomicMin(&ints[2], 17 - i);
    atomicMax(&ints[3], i * 7 % 101);
    atomicAnd(&ints[4], ~(1 << i % 8));
    atomicOr(&ints[5], 1 << i % 11);
    atomicXor(&ints[6], i * i);
    atomicInc(&words[0], 6u);
    atomicDec(&words[1], 6u);
    atomicMax(&words[2], 0u - i);
}

__global__ void wide_integers(unsigned long long *wide)
{
    atomicAdd(wide, 1ull << 33);
}

__global__ void floats(float *single)
{
    atomicAdd(&single[threadIdx.x % 2], 0.25f);
}

__global__ void doubles(double *twice)
{
    atomicAdd(twice, 0.5 * threadIdx.x);
}

// Every ticket is drawn once, and every exchanged value is either returned or left in place.
__global__ void old_values(int *state, int *drawn)
{
    int ticket = atomicAdd(&state[0], 1);
    atomicAdd(&drawn[ticket], 1);
    atomicAdd(&state[2], atomicExch(&state[1], 5));
    if (atomicCAS(&state[3], 0, 9) == 0)
        atomicAdd(&state[4], 1);
}

__global__ void retry_loop(unsigned *product)
{
    unsigned seen = 0, assumed;
    do {
        assumed = seen;
        seen = atomicCAS(product, assumed, assumed * (2 * threadIdx.x + 1));
    } while (seen != assumed);
}

__global__ void in_shared_memory(int *counts)
{
    __shared__ int bins[7];
    if (threadIdx.x < 7)
        bins[threadIdx.x] = 0;
    __syncthreads();
    if (threadIdx.x % 3 != 0)
        atomicAdd(&bins[threadIdx.x * threadIdx.x % 7], 1);
    __syncthreads();
    if (threadIdx.x < 7)
        atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}
