// Zero divisors, over-wide shifts and out-of-range casts give the results in docs/portable-ir.md,
// whether the operands vary by lane, are uniform or are constants.
//
// run: --kernel 'divide<int>' --grid 1 --block 4 -- [7,-7,-2147483648,-7] [0,0,-1,2] zeros:4
//     zeros:4
// finds: division by zero
// expect: quotient = -1 -1 -2147483648 -3
// expect: remainder = 7 -7 0 -1
//
// run: --kernel 'divide<long>' --grid 1 --block 2 -- [7,-9223372036854775808] [0,-1] zeros:2
//     zeros:2
// finds: division by zero
// expect: quotient = -1 -9223372036854775808
// expect: remainder = 7 0
//
// run: --kernel 'divide<unsigned int>' --grid 1 --block 2 -- [7,4294967295] [0,2] zeros:2 zeros:2
// finds: division by zero
// expect: quotient = 4294967295 2147483647
// expect: remainder = 7 1
//
// run: --kernel uniform --grid 1 --block 1 -- 9 0 zeros:5
// finds: division by zero
// expect: out = -1 9 -1 0 -1
//
// run: --kernel uniform --grid 1 --block 1 -- -2147483648 -1 zeros:5
// finds: division by zero
// expect: out = -2147483648 0 -1 0 -1
//
// run: --kernel shift --grid 1 --block 5 -- [4,31,32,33,-1] zeros:5 zeros:5 zeros:5
// expect: left = 48 -2147483648 0*3
// expect: arithmetic = -4 -1*4
// expect: logical = 134217728 1 0*3
//
// run: --kernel cast --grid 1 --block 6 -- [-1.9,3e9,1e30,-inf,nan,2.9] zeros:6 zeros:6 zeros:6
// expect: ints = -1 2147483647 2147483647 -2147483648 0 2
// expect: words = 0 3000000000 4294967295 0 0 2
// expect: longs = -1 3000000000 9223372036854775807 -9223372036854775808 0 2

template <typename T> __global__ void divide(const T *a, const T *b, T *quotient, T *remainder)
{
    int i = threadIdx.x;
    quotient[i] = a[i] / b[i];
    remainder[i] = a[i] % b[i];
}

template __global__ void divide<int>(const int *, const int *, int *, int *);
template __global__ void divide<long>(const long *, const long *, long *, long *);
template __global__ void divide<unsigned>(const unsigned *, const unsigned *, unsigned *,
                                          unsigned *);

__global__ void uniform(int a, int b, int *out)
{
    int zero = 0, wide = 40;
    out[0] = a / b;
    out[1] = a % b;
    out[2] = a / zero;
    out[3] = a << wide;
    out[4] = a / static_cast<int>(blockDim.y - 1);
}

__global__ void shift(const int *counts, int *left, int *arithmetic, unsigned *logical)
{
    int i = threadIdx.x;
    left[i] = 3 << counts[i];
    arithmetic[i] = -64 >> counts[i];
    logical[i] = 0x80000000u >> counts[i];
}

__global__ void cast(const float *in, int *ints, unsigned *words, long *longs)
{
    int i = threadIdx.x;
    ints[i] = in[i];
    words[i] = in[i];
    longs[i] = in[i];
}
