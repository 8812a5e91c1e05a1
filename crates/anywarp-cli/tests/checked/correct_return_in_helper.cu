// run: --kernel k --grid 1 --block 8 -- 5 zeros:8
__device__ void work(int n, int *out) {
  if (threadIdx.x >= n)
    return;
  __syncthreads();
  out[threadIdx.x] = 1;
}
__global__ void k(int n, int *out) { work(n, out); }
