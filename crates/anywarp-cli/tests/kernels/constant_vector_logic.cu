// run: --kernel k --grid 1 --block 4 -- zeros:12
// expect: out = -1 0 0 -1 -1 0 -1 -1 0 0 -1 0
// True is all bits set in a vector, whether or not it is a constant.
typedef int Four __attribute__((vector_size(16)));

__device__ constexpr Four both = Four{1, 0, 2, 3} && Four{1, 1, 0, 4};

template <int N> __device__ int either(int lane) {
  constexpr Four first = Four{1, 0, 2, 3} || Four{}, copy = first;
  return copy[lane] * N;
}

template <int N> __device__ int third(int lane) {
  constexpr Four mask = Four{0, N, N, 0} && Four{N, 0, N, 0};
  return mask[lane];
}

__global__ void k(int *out) {
  int lane = threadIdx.x;
  out[lane] = both[lane], out[4 + lane] = either<1>(lane), out[8 + lane] = third<7>(lane);
}
