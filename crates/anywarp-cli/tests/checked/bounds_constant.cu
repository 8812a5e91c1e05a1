// run: --kernel k --grid 1 --block 4 -- zeros:4
__constant__ float weights[3] = {1, 2, 3};
__global__ void k(float *out) {
  out[threadIdx.x] = weights[threadIdx.x]; // error: offset 12 of global variable `weights`
}
