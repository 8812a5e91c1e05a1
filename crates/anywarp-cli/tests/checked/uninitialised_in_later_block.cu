// run: --kernel k --grid 2 --block 1 -- zeros:2
__global__ void k(int *out) {
  __shared__ int value;
  if (blockIdx.x == 0)
    value = 1;
  out[blockIdx.x] = value; // error: uninitialised read of 4 bytes at offset 0 of shared variable `value`, in block (1,0,0)
}
