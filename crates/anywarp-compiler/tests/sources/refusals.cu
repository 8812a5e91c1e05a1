extern __device__ int elsewhere[];
__global__ void reads(int *p) { *p = elsewhere[2]; } //! refuse: reads `elsewhere` is declared, but

__global__ void once(int *p) {
  static int first = *p; //! refuse: once a static variable must have a constant initialiser
  *p = first;
}

extern __shared__ __align__(256) char wide[];
__global__ void aligns() { wide[0] = 1; } //! refuse: aligns `wide` needs an alignment above 128

__device__ int takes_int(int x) { return x; }
__global__ void miscalls() {
  ((void (*)(float))takes_int)(1); //! refuse: miscalls `takes_int` has the type `i32 (i32)`
}

__global__ void times(int *p) { *p = __nvvm_read_ptx_sreg_smid(); } //! refuse: times sreg.smid

//! run: innocent
__global__ void innocent(int *done) { *done = takes_int(1); }
