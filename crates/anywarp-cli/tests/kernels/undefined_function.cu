// A kernel that needs an undefined function is refused by name. The others still run.
//
// run: --kernel needs_it --grid 1 --block 1 -- zeros:1
// error: elsewhere
//
// run: --kernel independent --grid 1 --block 1 -- zeros:1
// expect: out = 1

extern __device__ int elsewhere(int);

__global__ void needs_it(int *out) { *out = elsewhere(1); }

__global__ void independent(int *out) { *out = 1; }
