// run: --kernel k --grid 1 --block 1 -- zeros:1
__global__ void k(int *out) {
  int table[4] = {}, i = 4;
  table[i] = 1; // error: write of 4 bytes at offset 16 of a private variable
  *out = table[0];
}
