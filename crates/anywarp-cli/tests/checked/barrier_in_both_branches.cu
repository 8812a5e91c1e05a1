// run: --kernel k --grid 1 --block 64 -- zeros:64
__global__ void k(int *out) {
  if (threadIdx.x % 2 == 0)
    __syncthreads(); // error: only 32 of the block's 64 threads
  else
    __syncthreads(); // note: this thread waits at another
}
