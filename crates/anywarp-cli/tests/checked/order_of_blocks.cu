// run: --kernel k --grid 4 --block 1 -- zeros:1 zeros:4
__global__ void k(int *count, int *out) {
  out[atomicAdd(count, 1)] = blockIdx.x; // warning: the result depends on the order of blocks, which a GPU does not promise: in reverse order offset 0 of parameter `out` differs
}
