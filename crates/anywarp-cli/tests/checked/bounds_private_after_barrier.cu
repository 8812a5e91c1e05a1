// run: --kernel k --grid 2 --block 40 -- zeros:80
// The array outlasts a barrier, and is still private, aligned and watched.
__global__ void k(int *out) {
  alignas(64) int own[4];
  for (int i = 0; i < 4; i++)
    own[i] = threadIdx.x + i;
  int voters = __syncthreads_count(threadIdx.x < 3);
  if (!__isLocal(own) || (size_t)own % 64 || voters != 3 || own[voters] != threadIdx.x + 3)
    __trap();
  out[blockIdx.x * 40 + threadIdx.x] = own[threadIdx.x / 39 * 4]; // error: offset 16 of a private variable
}
