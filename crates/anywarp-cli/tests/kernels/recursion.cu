// Direct and mutual recursion to a different depth in each lane, with private arrays in each
// frame.
//
// skip: metal: it has no recursion
//
// run: --kernel direct --grid 1 --block 36 -- zeros:36
// expect: out = 0 1 1 2 3 5 8 13 21 34 55 89 144 233 377 610 987 0 1 1 2 3 5 8 13 21 34 55 89 144
//     233 377 610 987 0 1
//
// run: --kernel mutual --grid 1 --block 36 -- zeros:36
// expect: out = 0 1 4 11 34 13 40 69 208 77 232 85 256 93 280 425 1276 433 1300 477 1432 485 1456
//     529 1588 537 1612 581 1744 589 1768 2577 7732 2585 7756 2629
//
// run: --kernel frames --grid 1 --block 36 -- zeros:36
// expect: out = 1 6 17 35 71 127 7 12 29 47 89 145 13 18 41 59 107 163 19 24 53 71 125 181 25 30
//     65 83 143 199 31 36 77 95 161 217
//
// run: --kernel deep --grid 1 --block 1 -- 100 zeros:1
// expect: out = 100
//
// run: --kernel deep --grid 1 --block 1 -- 1000 zeros:1
// skip: nvidia: a thread has 16 KiB of stack by default
// skip: amd: HIP gives a thread at most 16 KiB of stack
// expect: out = 1000
//
// run: --kernel deep --grid 1 --block 1 -- 2000000000 zeros:1
// error: stack

__device__ int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__global__ void direct(int *out)
{
    out[threadIdx.x] = fibonacci(threadIdx.x % 17);
}

__device__ int halve(int n);

__device__ int decrement(int n)
{
    return n == 0 ? 0 : 3 * halve(n - 1) + 1;
}

__device__ int halve(int n)
{
    return n == 0 ? 1 : 2 * decrement(n / 2) + n;
}

__global__ void mutual(int *out)
{
    out[threadIdx.x] = threadIdx.x % 2 ? halve(threadIdx.x) : decrement(threadIdx.x);
}

__device__ int walk(int depth, const int *parent)
{
    int own[] = {parent[0] + depth, parent[1] * 2};
    return depth == 0 ? parent[0] + parent[1] : walk(depth - 1, own) + own[depth % 2];
}

__global__ void frames(int *out)
{
    int root[] = {int(threadIdx.x), 1};
    out[threadIdx.x] = walk(threadIdx.x % 6, root);
}

__device__ void descend(volatile int *sink, int depth)
{
    if (depth > 0)
        descend(sink, depth - 1);
    *sink = depth;
}

__global__ void deep(int depth, int *out)
{
    descend(out, depth);
}
