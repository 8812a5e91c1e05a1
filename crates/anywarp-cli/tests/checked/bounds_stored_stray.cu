// run: --kernel k --grid 1 --block 2 -- zeros:8 zeros:8
__global__ void k(int *a, int *b) {
  __shared__ int *slot;
  if (threadIdx.x == 0)
    slot = a + (b - a);
  __syncthreads();
  if (threadIdx.x == 1)
    *slot = 1; // error: of parameter `a`, which has 32 bytes; it lands in parameter `b`
}
