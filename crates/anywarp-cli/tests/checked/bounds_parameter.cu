// run: --kernel k --grid 1 --block 8 -- zeros:8 '{{1,2,3,4}}'
struct Weights { int of[4]; };
__global__ void k(int *out, Weights weights) {
  out[threadIdx.x] = weights.of[threadIdx.x]; // error: offset 16 of parameter `weights`, which has 16 bytes
}
