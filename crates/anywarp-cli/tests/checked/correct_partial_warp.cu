// run: --kernel k --grid 1 --block 20 -- zeros:1
// Lanes that do not exist are read, and their values are never chosen.
__global__ void k(double *out) {
  double sum = 1;
  for (int step = 1; step < 32; step *= 2) {
    double other = __shfl_down_sync(0xfffff, sum, step);
    if (threadIdx.x + step < 20)
      sum += other;
  }
  assert(threadIdx.x != 0 || sum == 20);
}
