// A loop that polls a plain variable behind a fence lets the thread that it waits for run.
//
// run: --kernel poll --grid 1 --block 64 -- zeros:1 zeros:64
// finds: data race
// expect: out = 5*64

__global__ void poll(int *flag, int *out)
{
    if (threadIdx.x == 63) {
        *flag = 5;
        __threadfence();
    }
    while (*flag == 0)
        __threadfence();
    out[threadIdx.x] = *flag;
}
