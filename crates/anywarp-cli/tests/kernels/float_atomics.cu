// Float atomics on one address: each thread finds a different partial sum, and none is lost.
//
// run: --kernel tickets --grid 3 --block 70 -- zeros:1 zeros:140
// expect: total = 138.0
// expect: seen = 1*138 0*2

__global__ void tickets(float *total, int *seen)
{
    if (threadIdx.x % 3 != 0)
        atomicAdd(&seen[static_cast<int>(atomicAdd(total, 1.0f))], 1);
}
