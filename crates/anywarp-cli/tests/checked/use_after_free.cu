// run: --kernel k --grid 1 --block 1 -- zeros:1
__global__ void k(int *out) {
  int *old = new int(1);
  delete old; // note: it was freed here
  int *next = new int(2);
  *out = *old + *next; // error: use after free: read of 4 bytes at offset 0 of a heap allocation
}
