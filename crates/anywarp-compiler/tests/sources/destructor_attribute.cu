__device__ int n;
__attribute__((destructor)) __device__ void finish() { n = 1; } //! error: a global destructor is
