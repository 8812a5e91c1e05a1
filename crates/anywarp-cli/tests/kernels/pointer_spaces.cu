// A pointer keeps its meaning through memory, integers and loops, whichever memory it leads into.
//
// run: --kernel through_memory --grid 1 --block 8 -- [50,51,52,53,54,55,56,57] zeros:8
// expect: out = 10 22 52 7 14 26 56 14
//
// run: --kernel through_integers --grid 1 --block 6 --shared 24 -- zeros:6
// expect: out = 520 1006 71020 820 1009 101020
//
// run: --kernel swapped_buffers --grid 1 --block 8 -- 3 zeros:8
// expect: out = 12 20 28 36 44 44 28 12
//
// run: --kernel compared --grid 1 --block 4 -- zeros:4
// expect: out = 1 32 4 58
//
// run: --kernel atomic_anywhere --grid 1 --block 8 -- zeros:3
// expect: out = 12 16 2
//
// run: --kernel into_arguments --grid 1 --block 4 -- {{5,6}} [7,8,9,10] zeros:4
// expect: out = 5 8 6 10

__device__ const int table[] = {7, 14};

__global__ void through_memory(int *in, int *out)
{
    __shared__ int slots[8];
    __shared__ const int *chosen[8];
    int i = threadIdx.x, own = 10 + i;
    slots[i] = 20 + i;
    const int *choices[] = {&own, &slots[(i + 1) % 8], &in[i], &table[i / 4]};
    chosen[i] = choices[i % 4];
    __syncthreads();
    out[i] = *chosen[i];
}

__global__ void through_integers(int *out)
{
    extern __shared__ int slots[];
    int i = threadIdx.x, own = 10;
    slots[i] = 20;
    int *pointer = i % 3 == 0 ? &own : i % 3 == 1 ? &slots[i] : &out[i];
    volatile size_t tagged = (size_t)pointer | 1;
    *(int *)(tagged & ~size_t(3)) = i + 5;
    out[i] = 10000 * out[i] + 100 * own + slots[i];
}

__global__ void swapped_buffers(int steps, int *out)
{
    __shared__ int first[8], second[8];
    int i = threadIdx.x, *from = first, *to = second;
    first[i] = i;
    for (int step = 0; step < steps; step++) {
        __syncthreads();
        to[i] = from[i] + from[(i + 1) % 8];
        int *old = from;
        from = to, to = old;
    }
    out[i] = from[i];
}

// The first byte of shared memory is not null, and equal offsets in two arrays are not one address.
__global__ void compared(int *out)
{
    __shared__ int first[2], second[2];
    int i = threadIdx.x;
    first[0] = 30, second[0] = 40, out[3] = 50;
    __syncthreads();
    int *volatile choices[] = {nullptr, first, second, &out[3]};
    int *p = choices[i];
    int found = (p == nullptr) + 2 * (p == first) + 4 * (p == second) + 8 * (p == &out[3]);
    out[i] = found + (i % 2 ? *p : 0);
}

__global__ void atomic_anywhere(int *out)
{
    __shared__ int counters[3];
    int i = threadIdx.x;
    if (i < 3)
        counters[i] = 0;
    __syncthreads();
    int *base = i % 2 ? counters : out;
    atomicAdd(&base[0], i);
    if (atomicCAS(&base[1], 0, 1) == 0)
        atomicAdd(&out[2], 1);
    __syncthreads();
    if (i == 0)
        out[1] = counters[0];
}

struct Pair {
    int values[2];
};

__global__ void into_arguments(Pair pair, const int *in, int *out)
{
    int i = threadIdx.x;
    out[i] = *(i % 2 ? &in[i] : &pair.values[i / 2]);
}
