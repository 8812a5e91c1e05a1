// run: --kernel k --grid 1 --block 32 -- zeros:32 40
__global__ void k(int *out, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    __syncthreads(); // error: only 8 of the block's 32 threads
  out[threadIdx.x] = 1; // note: this thread went past it
}
