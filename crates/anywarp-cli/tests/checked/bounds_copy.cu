// run: --kernel k --grid 1 --block 1 -- zeros:4 zeros:8 20
__global__ void k(int *to, const int *from, int bytes) {
  memcpy(to, from, bytes); // error: write of 20 bytes at offset 0 of parameter `to`
}
