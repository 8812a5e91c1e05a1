#include <tuple>

// Each element is compared in its own type.
// run: --kernel compare --grid 1 --block 1 -- 0.5 zeros:6
// expect: out = 0 1 0 1 0 1
__global__ void compare(float half, int *out) {
  int zero = 0;
  auto mixed = std::tie(half, zero);
  auto whole = std::make_tuple(0, 0);
  out[0] = mixed == whole, out[1] = mixed != whole, out[2] = mixed < whole;
  out[3] = mixed > whole, out[4] = mixed <= whole, out[5] = mixed >= whole;
}

// run: --kernel exchange --grid 1 --block 1 -- iota:6
// expect: out = 2 3 0 1 5 4
__global__ void exchange(int *out) {
  auto first = std::tie(out[0], out[1]), second = std::tie(out[2], out[3]);
  std::swap(first, second);
  auto one = std::make_tuple(out[4], first), other = std::make_tuple(out[5], first);
  one.swap(other);
  out[4] = std::get<0>(one), out[5] = std::get<0>(other);
}
