extern "C" __device__ int twice(int x);
extern "C" __device__ int six_times(int x) { return 3 * twice(x); }
