// run: --kernel k --grid 1 --block 32 -- zeros:32
__global__ void k(int *out) {
  if (threadIdx.x >= 20)
    return;
  out[threadIdx.x] = __shfl_down_sync(~0u, 1, 16); // error: shuffle from the inactive lane 20, which has returned, in block (0,0,0), thread (4,0,0) (first of 12)
}
