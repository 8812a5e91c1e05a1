// Each operation on a 16-bit float rounds to the nearest, and ties to even.
//
// run: --kernel 'each<__bf16>' --grid 1 --block 4 -- '[1.0, 1.0078125, -3.5, 255.0]' '[0.00390625,
//     0.00390625, 0.3125, 257.0]' zeros:4 zeros:4 zeros:4
// expect: sums = 1.0 1.015625 -3.1875 512.0
// expect: products = 0.00390625 0.003936767578125 -1.09375 65280.0
// expect: whole = 1 1 0 256
//
// run: --kernel 'each<_Float16>' --grid 1 --block 4 -- '[1.0, 2048.0, -2.5, 65504.0]'
//     '[0.00048828125, 3.0, 0.1, 32.0]' zeros:4 zeros:4 zeros:4
// expect: sums = 1.0 2052.0 -2.400390625 inf
// expect: products = 0.00048828125 6144.0 -0.25 inf
// expect: whole = 1 2048 0 65504

template <typename T>
__global__ void each(const float *xs, const float *ys, double *sums, double *products, int *whole)
{
    __shared__ volatile T results[2][4];
    int i = threadIdx.x;
    T x = T(xs[i]), y = T(ys[i]);
    results[0][i] = x + y;
    results[1][i] = x * y;
    sums[i] = results[0][i];
    products[i] = results[1][i];
    whole[i] = int(x > y ? x : y);
}

template __global__ void each<__bf16>(const float *, const float *, double *, double *, int *);
template __global__ void each<_Float16>(const float *, const float *, double *, double *, int *);
