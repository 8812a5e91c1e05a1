// run: --kernel k --grid 1 --block 32 -- zeros:1
// It still gives the sum, 32.
__global__ void k(int *out) {
  __shared__ volatile int sums[64];
  int t = threadIdx.x;
  sums[t] = 1, sums[t + 32] = 0;
  __syncwarp();
  for (int step = 16; step; step /= 2)
    sums[t] += sums[t + step]; // warning: relies on a warp's lanes running in lockstep
  assert(t != 0 || sums[0] == 32);
}
