// run: --kernel k --grid 1 --block 5 -- zeros:1
__device__ int first[4], second[4];
__global__ void k(int *out) {
  second[0] = 0;
  first[threadIdx.x] = 1; // error: offset 16 of global variable `first`, which has 16 bytes
}
