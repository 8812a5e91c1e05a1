// run: --kernel k --grid 2 --block 64 -- zeros:1 zeros:1 zeros:100
// One flag set by all, a compare-and-swap that starts from a plain read, a pointer that is stored
// while it lies outside its array, and a return before a barrier.
__global__ void k(int *flag, unsigned *product, int *out) {
  __shared__ int *counted_from_one;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= 100)
    return;
  *flag = 1;
  for (unsigned seen = *product, old; (old = atomicCAS(product, seen, seen * 3)) != seen;)
    seen = old;
  if (threadIdx.x == 0)
    counted_from_one = out - 1;
  __syncthreads();
  counted_from_one[i + 1] = i;
}
