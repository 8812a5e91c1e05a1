// run: --kernel k --grid 1 --block 4 -- zeros:4
__global__ void k(int *out) {
  out[threadIdx.x] = 12 / (2 - (int)threadIdx.x); // error: integer division by zero, in block (0,0,0), thread (2,0,0)
}
