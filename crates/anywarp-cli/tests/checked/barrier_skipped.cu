// run: --kernel k --grid 1 --block 64 -- zeros:64
__global__ void k(int *out) {
  if (threadIdx.x < 16)
    __syncthreads(); // error: only 16 of the block's 64 threads reach this barrier
  out[threadIdx.x] = 1; // note: this thread went past it, in block (0,0,0), thread (16,0,0)
}
