#include "check.h"

#pragma clang diagnostic ignored "-Wdivision-by-zero"
#pragma clang diagnostic ignored "-Wshift-count-overflow"
#pragma clang diagnostic ignored "-Wshift-count-negative"
#pragma clang diagnostic ignored "-Winteger-overflow"

constexpr int zero = 0, least = -2147483647 - 1;

template <int W> __device__ unsigned mask() { return (1u << W) - 1; }
template <int W> struct Masked {
  unsigned bits = (1u << W) - 1;
  static __device__ unsigned given(unsigned n = (1u << W) - 3) { return n; }
};

//! run: k
//! lacks: poison
__global__ void k(int *done) {
  CHECK(mask<32>() == ~0u && mask<4>() == 15);
  CHECK(Masked<32>().bits == ~0u && Masked<32>::given() == ~2u);
  int quotient = 7 / zero + 100, remainder = 7 % zero + 100, lanes = (1 << warpSize) - 1;
  CHECK(quotient == 99 && remainder == 107 && lanes == -1);
  int sign = (-8 >> 40) + 3, none = (8u >> 32) + 3, back = (1 << -1) + 3;
  CHECK(sign == 2 && none == 3 && back == 3);
  int wrapped = least / -1 + 1, rest = least % -1 + 1, nested = 9 / (1 << 32) + 3;
  CHECK(wrapped == least + 1 && rest == 1 && nested == 2);
  const unsigned own = (1u << 32) - 1;
  float real = 7 / 0 + 0.5f;
  CHECK(own == ~0u && real == -0.5f && [] { return 7 / 0 + 5; }() == 4);
  *done = 1;
}

__global__ void hidden(int *done, int x) {
  *done = 7 / (x = 0) + 100; //! refuse: hidden divides a constant by zero
}
