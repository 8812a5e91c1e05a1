#include "check.h"

#pragma clang diagnostic ignored "-Wdivision-by-zero"
#pragma clang diagnostic ignored "-Wshift-count-overflow"

//! run: k
//! lacks: poison
__global__ void k(int *done) {
  int quotient = 10 / 0, shifted = 1 << 32;
  CHECK(quotient == 0 && shifted == 0);
  int remainder = 10 % 0 + 1;
  *done = remainder + 1;
}
