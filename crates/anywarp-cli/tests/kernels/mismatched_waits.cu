// Lanes that wait for each other at different kinds of operation end the launch, instead of
// hanging.
//
// run: --kernel stuck --grid 1 --block 32 -- zeros:32
// error: deadlock

__global__ void stuck(int *out)
{
    if (threadIdx.x < 16)
        __syncthreads();
    else
        __syncwarp();
    out[threadIdx.x] = 1;
}
