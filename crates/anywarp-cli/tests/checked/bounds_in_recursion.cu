// run: --kernel k --grid 1 --block 1 -- zeros:4 zeros:1
__device__ int sum(const int *p, int n) {
  return n < 0 ? 0 : p[n] + sum(p, n - 1); // error: offset 16 of parameter `in`
}
__global__ void k(const int *in, int *out) { *out = sum(in, 4); }
