// run: --kernel k --grid 3 --block 64 -- zeros:192
// Both sites have been right for hundreds of accesses, in cells that were split meanwhile.
__global__ void k(int *out) {
  __shared__ int tile[64];
  for (int round = 0; round < 4; round++) {
    tile[threadIdx.x] = round; // note: with this write
    __syncthreads();
    out[blockIdx.x * 64 + threadIdx.x] += tile[round == 2 ? 0 : threadIdx.x]; // error: data race on the read of 4 bytes at offset 0 of shared variable `tile`, in block (2,0,0)
    if (round == 0 && blockIdx.x == 1)
      ((char *)tile)[4 * threadIdx.x + 1] = 0;
    if (round != 2 || blockIdx.x != 2)
      __syncthreads();
  }
}
