#include "check.h"

#define CHECK_INTEGER(T, scope)                                                                    \
  {                                                                                                \
    __shared__ T x;                                                                                \
    x = 5;                                                                                         \
    CHECK(atomicAdd##scope(&x, 2) == 5 && atomicExch##scope(&x, 12) == 7);                         \
    CHECK(atomicAnd##scope(&x, 10) == 12 && atomicOr##scope(&x, 9) == 8);                          \
    CHECK(atomicXor##scope(&x, 3) == 9 && atomicCAS##scope(&x, 1, 2) == 10);                       \
    CHECK(atomicCAS##scope(&x, 10, 4) == 10 && atomicMin##scope(&x, -1) == 4);                     \
    CHECK(atomicMax##scope(&x, 6) == ((T)-1 < 0 ? (T)-1 : 4) && x == 6);                           \
  }

//! run: results
__global__ void results(int *done) {
  CHECK_INTEGER(int, )
  CHECK_INTEGER(unsigned, _block)
  CHECK_INTEGER(unsigned long long, _system)
  __shared__ unsigned u;
  u = 1;
  CHECK(atomicInc(&u, 2) == 1 && atomicInc(&u, 2) == 2 && atomicDec(&u, 7) == 0);
  CHECK(atomicSub(&u, 1) == 7 && atomicDec(&u, 3) == 6 && u == 3);
  __shared__ float f;
  __shared__ double d;
  __shared__ unsigned short s;
  __shared__ long long l;
  f = d = s = l = 1;
  CHECK(atomicAdd(&f, 0.5) == 1 && atomicExch(&f, 4) == 1.5 && f == 4);
  CHECK(atomicAdd(&d, 0.25) == 1 && d == 1.25 && atomicCAS(&s, 1, 9) == 1 && s == 9);
  CHECK(atomicMin(&l, -3) == 1 && l == -3);
  *done = 1;
}

//! has: fence syncscope("block") seq_cst
//! has: fence seq_cst
__global__ void fences() {
  __threadfence_block();
  __threadfence();
  __threadfence_system();
}
