// Global variables start with their initialisers, addresses included, and all blocks share them.
//
// run: --kernel last_block_reports --grid 100 --block 1 -- zeros:1
// expect: out = 5950
//
// run: --kernel initialisers --grid 1 --block 5 -- zeros:5 zeros:5 zeros:1
// expect: weighted = 15.0 1500.0 75.0 500.0 45.0
// expect: letters = 119 97 114 112 0
// expect: ids = 35

__device__ unsigned arrived;
__device__ int total = 1000;
__constant__ float weights[] = {0.5f, 1.5f, 2.5f};
__device__ int cells[] = {10, 20, 30};
__device__ int *favourites[] = {&cells[2], &total};
__device__ const char *greeting = "warp";

__global__ void last_block_reports(int *out)
{
    atomicAdd(&total, blockIdx.x);
    __threadfence();
    if (atomicAdd(&arrived, 1u) == gridDim.x - 1)
        *out = atomicAdd(&total, 0);
}

__device__ int next_id()
{
    static int id = 5;
    return atomicAdd(&id, 1);
}

__global__ void initialisers(float *weighted, int *letters, int *ids)
{
    int i = threadIdx.x;
    weighted[i] = weights[i % 3] * *favourites[i % 2];
    letters[i] = greeting[i];
    atomicAdd(ids, next_id());
}
