// run: --kernel k --grid 1 --block 64 -- 60 zeros:64
// Only the threads that take the `return` are excused.
__global__ void k(int n, int *out) {
  if (threadIdx.x >= n)
    return;
  out[threadIdx.x] = 1;
  if (threadIdx.x < 32)
    __syncthreads(); // error: only 32 of the block's 64 threads // note: returned without it, in block (0,0,0), thread (32,0,0)
}
