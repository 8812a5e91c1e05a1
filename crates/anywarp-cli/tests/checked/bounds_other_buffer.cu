// run: --kernel k --grid 1 --block 1 -- zeros:8 zeros:8
__global__ void k(int *a, int *b) {
  a[b - a + 2] = 1; // error: of parameter `a`, which has 32 bytes; it lands in parameter `b`
}
