#pragma clang diagnostic ignored "-Wdivision-by-zero"

//! run: k
kernel void k(global int *done) {
  int quotient = 7 / 0 + 100, masked = (1 << 33) + 1;
  int2 lanes = (int2)(7, 8) / (int2)(0, 2) + 100;
  *done = quotient == 99 && masked == 3 && lanes.x == 99 && lanes.y == 104;
}
