// run: --kernel k --grid 2 --block 2 -- zeros:1
__global__ void k(int *count) {
  atomicAdd_block(count, 1); // error: where an atomic is only for one block // note: with this atomic update
}
