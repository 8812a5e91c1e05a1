// run: --kernel k --grid 1 --block 1 -- zeros:1 2
__global__ void k(int *out, int at) {
  alignas(4) char bytes[8] = {};
  *out = *(int *)(bytes + at); // error: misaligned read of 4 bytes at offset 2 of a private variable
}
