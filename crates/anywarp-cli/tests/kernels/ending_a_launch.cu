// A trap in one thread ends the launch with its line, even while the others wait at a barrier. One
// that no thread reaches does nothing.
//
// run: --kernel checked --grid 3 --block 40 -- -1 zeros:1
// expect: out = 120
//
// run: --kernel checked --grid 3 --block 40 -- 117 zeros:1
// error: ending_a_launch.cu:15
// error: trap
// error: 37

__global__ void checked(int culprit, int *out)
{
    if (blockIdx.x * blockDim.x + threadIdx.x == culprit)
        __trap();
    __syncthreads();
    atomicAdd(out, 1);
}
