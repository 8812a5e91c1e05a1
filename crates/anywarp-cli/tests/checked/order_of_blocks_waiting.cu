// run: --kernel k --grid 2 --block 1 -- zeros:1
__global__ void k(int *turn) {
  while (atomicAdd(turn, 0) != blockIdx.x) { // warning: this loop waits for an earlier block
  }
  atomicAdd(turn, 1);
}
