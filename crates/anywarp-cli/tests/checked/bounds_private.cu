// run: --kernel k --grid 1 --block 5 -- zeros:5
__global__ void k(int *out) {
  int table[4] = {out[0], 2, 3, 4};
  __syncthreads();
  out[threadIdx.x] = table[threadIdx.x]; // error: offset 16 of a private variable, which has 16 bytes, in block (0,0,0), thread (4,0,0)
}
