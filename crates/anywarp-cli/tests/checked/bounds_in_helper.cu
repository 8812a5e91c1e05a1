// run: --kernel k --grid 1 --block 4 -- zeros:3
struct Span {
  float *data;
  __device__ void set(int i, float x) {
    data[i] = x; // error: offset 12 of parameter `out`
  }
};
__global__ void k(float *out) { Span{out}.set(threadIdx.x, 2); }
