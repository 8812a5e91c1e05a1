// A loop waits even if what it observes reaches its test through memory.
//
// run: --kernel poll --grid 1 --block 64 -- zeros:1
// expect: out = 1

__global__ void poll(int *out)
{
    __shared__ int flag, seen;
    if (threadIdx.x == 0)
        flag = seen = 0;
    __syncthreads();
    if (threadIdx.x == 0) {
        do
            atomicOr(&seen, *static_cast<volatile int *>(&flag));
        while (!seen);
        *out = 1;
    }
    if (threadIdx.x == 33)
        atomicExch(&flag, 1);
}
