// run: --kernel k --grid 1 --block 64 -- zeros:64
__device__ void wait() { __syncthreads(); }
__device__ void publish(int *out) { out[threadIdx.x] = 1; wait(); }
__global__ void k(int *out) {
  if (threadIdx.x < 32)
    publish(out); // error: only 32 of the block's 64 threads
  else
    publish(out); // note: this thread waits at another
}
