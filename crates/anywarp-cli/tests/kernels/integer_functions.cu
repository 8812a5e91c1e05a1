// Counting and moving bits, saturating and detecting overflow, in the narrowest and widest integers.
//
// run: --kernel 'each<signed char, unsigned char>' --grid 1 --block 4 -- '[0, -128, 100, 12]' '[3,
//     -1, 100, 10]' zeros:40
// expect: out = 8 8 0 0 0 3 -3 3 0 8 0 7 1 1 64 -128 -127 -1 0 59 1 2 3 38 70 127 0 -56 0 49 4 2 2
//     48 48 22 2 22 2 0
//
// run: --kernel 'each<long, unsigned long>' --grid 1 --block 4 -- '[0, -9223372036854775808,
//     4294967296, -3037000500]' '[3, -1, 2147483648, -3037000500]' zeros:40
// expect: out = 64 64 0 0 0 3 -3 3 0 8 0 63 1 1 4611686018427387904 -9223372036854775808
//     -9223372036854775807 -1 0 59 31 32 1 2147483648 4294967296 6442450944 2147483648 6442450944
//     2147483648 16 0 2 48 3688693642391715839 -12439554043905 -6074001000 0 -1 0 50

template <typename T, typename U> __global__ void each(const T *xs, const T *ys, T *out)
{
    constexpr int width = 8 * sizeof(T);
    T x = xs[threadIdx.x], y = ys[threadIdx.x], s;
    U ux = x, uy = y, u;
    out += 10 * threadIdx.x;
    out[0] = __builtin_clzg(ux, width);
    out[1] = __builtin_ctzg(ux, width);
    out[2] = __builtin_popcountg(ux);
    out[3] = __builtin_elementwise_bitreverse(ux);
    out[4] = __builtin_elementwise_fshl(ux, ux, uy);
    out[5] = __builtin_elementwise_add_sat(x, y);
    out[6] = __builtin_elementwise_sub_sat(x, y);
    out[7] = __builtin_elementwise_add_sat(ux, uy);
    out[8] = __builtin_elementwise_sub_sat(ux, uy);
    out[9] = __builtin_add_overflow(x, y, &s) + 2 * __builtin_add_overflow(ux, uy, &u) +
             4 * __builtin_sub_overflow(x, y, &s) + 8 * __builtin_sub_overflow(ux, uy, &u) +
             16 * __builtin_mul_overflow(x, y, &s) + 32 * __builtin_mul_overflow(ux, uy, &u);
}

template __global__ void each<signed char, unsigned char>(const signed char *, const signed char *,
                                                          signed char *);
template __global__ void each<long, unsigned long>(const long *, const long *, long *);
