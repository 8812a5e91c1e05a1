// run: --kernel k --grid 1 --block 8 -- zeros:8
__global__ void k(char *out) {
  out[threadIdx.x] = 1; // error: data race on the write of 1 byte at offset 7 of parameter `out`
  if (threadIdx.x == 0)
    out[7] = 2; // note: with this write
}
