// Lanes that wait for each other at different kinds of operation end the launch, instead of
// hanging.
//
// skip: nvidia: the program is invalid, and the GPU hangs
// run: --kernel stuck --grid 1 --block 32 -- zeros:32
// error: deadlock

__global__ void stuck(int *out)
{
    int i = threadIdx.x;
    if (i < 8)
        out[i] = __shfl_sync(0xffffffff, i, 9);
    else if (i < 16)
        out[i] = __shfl_sync(0xffffffff, -i, 1);
    else
        __syncthreads();
}
