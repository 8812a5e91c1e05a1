// run: --kernel k --grid 1 --block 64 -- zeros:64
__global__ void k(int *out) {
  __shared__ int tile[64];
  for (int round = 0; round < 2; round++) {
    tile[threadIdx.x] = round; // note: with this write
    __syncthreads();
    out[threadIdx.x] += tile[63 - threadIdx.x]; // error: data race on the read
  }
}
