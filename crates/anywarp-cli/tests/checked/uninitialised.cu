// run: --kernel k --grid 1 --block 32 -- zeros:32
__global__ void k(int *out) {
  __shared__ int tile[32];
  if (threadIdx.x < 31)
    tile[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x]; // error: uninitialised read of 4 bytes at offset 124 of shared variable `tile`
}
