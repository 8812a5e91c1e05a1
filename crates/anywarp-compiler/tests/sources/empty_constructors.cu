#include "check.h"

struct Empty {
  float value;
  __device__ Empty() {}
  __device__ ~Empty() {}
};
struct Outer : Empty {
  Empty inner[3];
};
struct Constant {
  int value;
  __device__ constexpr Constant(int n) : value(n) {}
};

__constant__ Empty one;
__device__ Outer many[1000][2];
__shared__ Outer tile[4];
__device__ Constant seven(7);

// The host's variables are none of our business.
int from_host();
int on_host = from_host();

//! run: k
//! lacks: _GLOBAL__
__global__ void k(int *done) {
  __shared__ Empty own[2];
  own[1].value = tile[3].value = 2;
  CHECK(one.value == 0 && many[999][1].inner[2].value == 0 && seven.value == 7);
  *done = own[1].value - 1;
}
