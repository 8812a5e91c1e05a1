struct Counter {
  int n;
  __device__ Counter(int *p) : n(*p) {}
};
__device__ int start;
__device__ Counter counter(&start); //! error: a global constructor is not supported
