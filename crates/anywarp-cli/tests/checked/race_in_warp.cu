// run: --kernel k --grid 1 --block 32 -- zeros:1
__global__ void k(int *out) {
  __shared__ int sums[64];
  int t = threadIdx.x;
  sums[t] = 1, sums[t + 32] = 0;
  __syncwarp();
  for (int step = 16; step; step /= 2)
    sums[t] += sums[t + step]; // error: data race // note: with this read
}
