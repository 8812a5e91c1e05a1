#pragma clang diagnostic ignored "-Wreturn-type"

__device__ int put(int *to) { *to = 7; }
__device__ float above(float x) {
  if (x > 1)
    return 5;
}

//! run: k
__global__ void k(int *done) {
  float unused = above(*done);
  put(done);
  *done -= 6;
}
