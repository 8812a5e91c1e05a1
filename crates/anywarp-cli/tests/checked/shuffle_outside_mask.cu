// run: --kernel k --grid 1 --block 32 -- zeros:32
__global__ void k(int *out) {
  if (threadIdx.x < 16)
    out[threadIdx.x] = __shfl_sync(0xffff, 1.0, 31); // error: lane 31, which is not in the mask
}
