// run: --kernel k --grid 1 --block 8 -- zeros:1
__global__ void k(int *out) {
  __shared__ int bins[2];
  atomicAdd(&bins[threadIdx.x % 2], 1); // error: uninitialised atomic update
}
