// run: --kernel k --grid 3 --block 40 -- zeros:1 zeros:1
__global__ void k(int *lock, int *total) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  *total += 1;
  __threadfence();
  atomicExch(lock, 0);
}
