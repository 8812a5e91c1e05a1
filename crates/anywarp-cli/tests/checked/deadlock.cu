// run: --kernel k --grid 2 --block 32 -- zeros:1
__global__ void k(volatile int *flag) {
  if (blockIdx.x == 1)
    *flag = 1;
  while (*flag == 0) { // error: deadlock
  }
}
