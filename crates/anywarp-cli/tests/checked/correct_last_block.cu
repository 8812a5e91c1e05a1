// run: --kernel k --grid 5 --block 64 -- zeros:320 zeros:1 zeros:1
// The last block to finish adds up the parts. Which one that is changes nothing.
__global__ void k(int *parts, unsigned *done, int *out) {
  __shared__ bool is_last;
  parts[blockIdx.x * 64 + threadIdx.x] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0)
    is_last = atomicInc(done, 99) == 4;
  __syncthreads();
  for (int i = threadIdx.x; is_last && i < 320; i += 64)
    atomicAdd(out, parts[i]);
  if (is_last && threadIdx.x == 1)
    *done = 0;
}
