// run: --kernel k --grid 1 --block 16 -- zeros:16
__global__ void k(int *out) {
  int next = __shfl_down_sync(0xffff, threadIdx.x, 1); // error: lane 16, which does not exist, in block (0,0,0), thread (15,0,0)
  int sign = 1;
  if (next > 4)
    sign = -1;
  out[threadIdx.x] = sign;
}
