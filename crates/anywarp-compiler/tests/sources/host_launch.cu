template <int N> __global__ void fill(int *done) { *done = N; }

//! run: fill<1>
void launch(int *done) { fill<1><<<dim3(2, 2), 32>>>(done); }
