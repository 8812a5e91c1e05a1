__global__ void prints(int n) { printf("%d", n); } //! refuse: prints `printf` is not supported
__global__ void asserts(int n) { assert(n); }      //! refuse: asserts `assert`
__global__ void allocates(void **p) { *p = malloc(4); } //! refuse: allocates `malloc`
__global__ void frees(void *p) { free(p); }             //! refuse: frees `free`
__global__ void news(int **p) { *p = new int[4]; }      //! refuse: news `new`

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

__global__ void times(int *p) { *p = __nvvm_read_ptx_sreg_clock(); } //! refuse: times sreg.clock

//! run: innocent
__global__ void innocent(int *done) { *done = takes_int(1); }
