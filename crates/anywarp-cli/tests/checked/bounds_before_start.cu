// run: --kernel k --grid 1 --block 8 -- zeros:8 zeros:8
__global__ void k(const int *in, int *out) {
  int i = threadIdx.x;
  out[i] = in[i - 1]; // error: read of 4 bytes at offset -4 of parameter `in`
}
