// Barriers in loops, in helpers that are not inlined and under conditions that the whole block
// shares, with private values that live across them.
//
// run: --kernel rotate --grid 2 --block 37 -- zeros:74
// expect: out = 69 67 65 63 61 59 57 55 53 51 49 47 45 43 41 39 37 35 33 31 29 27 25 23 21 19 17
//     15 13 11 9 7 5 3 38 36 34 61 60 59 58 57 56 55 54 53 52 51 50 49 48 47 46 45 44 43 42 41 40
//     39 38 37 36 35 34 33 32 68 67 66 102 101 100 99
//
// run: --kernel tree --grid 3 --block 1024 -- zeros:3
// expect: sums = 357389824 357390848 357391872
//
// run: --kernel tree --grid 3 --block 777 -- zeros:3
// expect: sums = 156064076 156064853 156065630
//
// run: --kernel until_sorted --grid 1 --block 40 -- iota:40
// expect: values = 39 38 37 36 35 34 33 32 31 30 29 28 27 26 25 24 23 22 21 20 19 18 17 16 15 14
//     13 12 11 10 9 8 7 6 5 4 3 2 1 0
//
// run: --kernel predicates --grid 1 --block 70 -- zeros:5
// expect: out = 24 1 0 1 0

__device__ __noinline__ int exchange(int *slots, int value, int from)
{
    slots[threadIdx.x] = value;
    __syncthreads();
    int result = slots[from];
    __syncthreads();
    return result;
}

__global__ void rotate(int *out)
{
    __shared__ int slots[64];
    int i = threadIdx.x, n = blockDim.x, value = i;
    for (int round = 0; round < 3 + blockIdx.x; round++) {
        value = exchange(slots, value, (i + round + 1) % n) + (round % 2 ? i : 0);
        if (round == 1)
            value = exchange(slots, value, n - 1 - i);
    }
    out[blockIdx.x * n + i] = value;
}

__global__ void tree(int *sums)
{
    __shared__ int slots[1024];
    int i = threadIdx.x;
    slots[i] = i * i + blockIdx.x;
    for (int stride = 512; stride > 0; stride /= 2) {
        __syncthreads();
        if (i < stride && i + stride < blockDim.x)
            slots[i] += slots[i + stride];
    }
    if (i == 0)
        sums[blockIdx.x] = slots[0];
}

// The loop's condition is the same in every thread, but only the data shows that.
__global__ void until_sorted(int *values)
{
    int i = threadIdx.x;
    bool swapped;
    do {
        swapped = false;
        for (int phase = 0; phase < 2; phase++) {
            if (i % 2 == phase && i + 1 < blockDim.x && values[i] < values[i + 1]) {
                int smaller = values[i];
                values[i] = values[i + 1];
                values[i + 1] = smaller;
                swapped = true;
            }
            __syncthreads();
        }
    } while (__syncthreads_or(swapped));
}

__global__ void predicates(int *out)
{
    int i = threadIdx.x;
    int results[] = {__syncthreads_count(i % 3 == 0), __syncthreads_and(i < 100) != 0,
                     __syncthreads_and(i != 69) != 0, __syncthreads_or(i == 69) != 0,
                     __syncthreads_or(i == 70) != 0};
    if (i < 5)
        out[i] = results[i];
}
