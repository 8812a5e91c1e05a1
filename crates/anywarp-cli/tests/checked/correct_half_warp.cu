// run: --kernel k --grid 1 --block 32 -- zeros:3
// The upper lanes compute with what inactive lanes gave them, and none of it reaches lane 0.
__global__ void k(double *out) {
  unsigned mask = __ballot_sync(~0u, threadIdx.x < 16);
  if (threadIdx.x >= 16)
    return;
  double sum = 1;
  int best = threadIdx.x * 5 % 16, owner = threadIdx.x, least = best + 1;
  for (int step = 8; step > 0; step /= 2) {
    sum += __shfl_down_sync(mask, sum, step);
    least = min(least, __shfl_down_sync(mask, least, step));
    int other = __shfl_down_sync(mask, best, step), others = __shfl_down_sync(mask, owner, step);
    if (other > best) {
      best = other;
      owner = others;
    }
  }
  if (threadIdx.x == 0) {
    assert(sum == 16 && owner == 3 && least == 1);
    out[0] = sum, out[1] = owner, out[2] = least;
  }
}
