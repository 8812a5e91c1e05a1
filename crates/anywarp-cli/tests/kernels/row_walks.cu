// Each thread walks along its own row, whose length may leave any remainder after unrolling.
//
// run: --kernel weigh --grid 1 --block 5 -- 0 zeros:65 zeros:5
// expect: sums = 0 0 0 0 0
//
// run: --kernel weigh --grid 1 --block 5 -- 3 zeros:65 zeros:5
// expect: sums = 8 26 9 20 17
//
// run: --kernel weigh --grid 1 --block 5 -- 8 zeros:65 zeros:5
// expect: sums = 112 99 93 94 102
//
// run: --kernel weigh --grid 1 --block 5 -- 13 zeros:65 zeros:5
// expect: sums = 287 259 245 245 259

__global__ void weigh(int length, int *rows, int *sums)
{
    for (int i = threadIdx.x; i < 65; i += blockDim.x)
        rows[i] = i % 7;
    __syncthreads();
    int sum = 0;
    for (int k = 0; k < length; k++)
        sum += (k + 1) * rows[threadIdx.x * length + k];
    sums[threadIdx.x] = sum;
}
