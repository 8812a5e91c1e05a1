// run: --kernel k --grid 1 --block 16 -- zeros:16
// Each thread but the last few leaves by another kind of `return`.
#define LEAVE_IF(condition) \
  if (condition)            \
  return
#define STATEMENT(it) do { it; } while (0)
struct Guard {
  __device__ ~Guard() { ++count; }
  int count = 0;
};
__device__ void nothing() {}
template <int N> __device__ void rest(int t, int *out) {
  auto last = [&] {
    if (t == N)
      return;
    __syncthreads();
    out[t] = 1;
  };
  last();
}
__global__ void k(int *out) {
  int t = threadIdx.x;
  LEAVE_IF(
      t == 0);
  STATEMENT(
      if (t == 1)
        return);
  if (t == 2)
    return
        nothing();
  {
    Guard guard;
    if (t == 3)
      return;
  }
  switch (t) {
  case 4:
    return;
  }
  for (int round = 0; round < 3; round++) {
    if (t == 5 + round)
      return;
    __syncthreads();
  }
#line 1000
  if (t != 8) {
    __syncthreads();
  } else {
    return;
  }
  rest<9>(t, out);
}
