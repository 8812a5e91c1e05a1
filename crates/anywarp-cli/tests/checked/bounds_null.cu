// run: --kernel k --grid 1 --block 1 -- null
__global__ void k(int *out) {
  out[3] = 1; // error: offset 12 of parameter `out`, which is null
}
