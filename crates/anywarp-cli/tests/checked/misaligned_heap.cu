// run: --kernel k --grid 1 --block 1 -- 1
__global__ void k(int at) {
  char *bytes = (char *)malloc(16);
  atomicAdd((int *)(bytes + at), 1); // error: misaligned atomic update of 4 bytes at offset 1 of a heap allocation
}
