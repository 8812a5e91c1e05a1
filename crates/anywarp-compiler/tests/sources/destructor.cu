struct Log {
  int n;
  __device__ ~Log() { n = 2; } //! error: a global destructor is not supported
};
__device__ Log last;
