// run: --kernel containers --grid 1 --block 1 -- 7 zeros:6
// expect: out = 14 71 504 8 1 0
// run: --kernel algorithms --grid 1 --block 1 -- 7 zeros:6
// expect: out = 14 7 2 4 15 1
#include <algorithm>
#include <cuda/std/array>
#include <cuda/std/tuple>
#include <limits>

struct Point { int x, y; };

__device__ std::tuple<int, float> halve(int n) { return {n / 2, n % 2 * 0.5f}; }

extern "C" __global__ void containers(int n, int *out) {
  cuda::std::array values{n, 2, 9, 4};
  auto [whole, part] = halve(n);
  const auto [x, y] = Point{n, 1};
  int first = 0, second = 0;
  std::tie(first, std::ignore) = halve(2 * n);
  std::tie(first, second) = std::make_pair(1, first);
  std::tie(first, second) = std::make_tuple(second, first);
  int a = 0, b = 0;
  std::tie(a, b) = std::tie(first, second);
  std::swap(values[0], values.back());
  auto joined = std::tuple_cat(halve(n), std::make_pair('a', 5L));
  *out++ = whole + int(part * 10) + x - y;
  *out++ = a * 10 + b;
  *out++ = std::apply([](auto... v) { return (v * ...); }, values);
  *out++ = std::get<long>(joined) + std::get<0>(joined);
  *out++ = std::make_tuple(1, n) < std::make_tuple(1, 8);
  *out++ = values >= decltype(values){4, 3, 0, 0};
}

extern "C" __global__ void algorithms(int n, int *out) {
  int sorted[] = {1, 3, n, n, 9};
  *out++ = std::max({2, n, 5}) + std::min(n, 3, std::greater<int>());
  *out++ = std::clamp(n, 0, 4) + std::minmax(n, sorted[1]).first;
  *out++ = std::lower_bound(std::begin(sorted), std::end(sorted), n) - sorted;
  *out++ = std::upper_bound(sorted, sorted + std::size(sorted), n) - sorted;
  *out++ = std::invoke(std::plus<>(), n, 0.5f) * 2;
  *out++ = std::exchange(n, 0) < std::numeric_limits<float>::infinity();
}
