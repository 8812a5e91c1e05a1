// run: --kernel k --grid 1 --block 8 -- 5 zeros:8
__global__ void k(int n, int *out) {
  if (threadIdx.x < n) {
    out[threadIdx.x] = 1;
    __syncthreads(); // error: only 5 of the block's 8 threads // note: this thread returned without it
    out[threadIdx.x] += 1;
  }
}
