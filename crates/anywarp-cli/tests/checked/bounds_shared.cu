// run: --kernel k --grid 1 --block 32 -- zeros:32
__global__ void k(int *out) {
  __shared__ int tile[32], other[32];
  other[threadIdx.x] = 0;
  tile[threadIdx.x + 1] = 1; // error: offset 128 of shared variable `tile`, which has 128 bytes
  __syncthreads();
  out[threadIdx.x] = other[threadIdx.x];
}
