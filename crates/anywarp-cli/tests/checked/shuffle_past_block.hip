// run: --kernel k --grid 1 --block 8 -- zeros:8
__global__ void k(int *out) {
  out[threadIdx.x] = __shfl_xor(1, 8); // error: lane 8, which does not exist
}
