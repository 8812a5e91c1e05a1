// Calls that follow each other share their arrays, so these fit the limit of 512 KiB. Arrays that
// are in use together do not share.
//
// skip: amd: a thread has 128 to 256 KiB of private memory
// run: --kernel four_calls --grid 1 --block 3 -- 50000 zeros:3
// expect: out = 10 20 30
//
// run: --kernel nested --grid 1 --block 3 -- 50000 zeros:3
// expect: out = 7 9 11

__device__ int scaled(int n, int factor)
{
    int values[50000];
    for (int i = 0; i < n; i++)
        values[i] = i * factor;
    return values[threadIdx.x + 1];
}

__global__ void four_calls(int n, int *out)
{
    out[threadIdx.x] = scaled(n, 1) + scaled(n, 2) + scaled(n, 3) + scaled(n, 4);
}

__global__ void nested(int n, int *out)
{
    int outer[50000];
    for (int i = 0; i < n; i++)
        outer[i] = 5;
    int inner = scaled(n, 2);
    out[threadIdx.x] = outer[inner] + inner;
}
