// run: --kernel k --grid 4 --block 8,4 -- zeros:8
__global__ void k(int *count) {
  atomicAdd(&count[8 + blockIdx.x], 1); // error: atomic update of 4 bytes at offset 32 of parameter `count`, which has 32 bytes, in block (0,0,0), thread (0,0,0) (first of 128)
}
