// run: --kernel k --grid 2 --block 64 -- zeros:1 zeros:1
// The last thread to count may read the counter, since each has fenced.
__global__ void k(int *count, int *out) {
  __threadfence();
  if (atomicAdd(count, 1) == gridDim.x * blockDim.x - 1)
    *out = *count;
}
