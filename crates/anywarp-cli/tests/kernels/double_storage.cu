// A `double` can be moved, compared and converted exactly even where there is no arithmetic for it.
// Values are given and expected as bits.
//
// run: --kernel narrowed --grid 1 --block 15 -- '[0x1.000001p+0, 0x1.000003p+0,
//     0x1.0000010000001p+0, -0x1.ffffffp+127, 0x1.fffffefp+127, 0x1p-150, 0x1.8p-149,
//     0x1.0000001p-150, 0x0.0000000000001p-1022, -0x0p+0, 0x1.002p+0, 0x1.0020000001p+0,
//     0x1.ffep+15, 0x1.8p-24, inf]' zeros:15 zeros:15
// expect: floats = 1065353216 1065353218 1065353217 4286578688 2139095039 0 2 1 0 2147483648
//     1065357312 1065357312 1199566848 868220928 2139095040
// expect: halves = 15360 15360 15360 64512 31744 0 0 0 0 32768 15360 15361 31744 2 31744
//
// run: --kernel widened --grid 1 --block 7 -- '[0x3f800001, 0x1, 0x7fffff, 0x800000, 0x80000000,
//     0xff800000, 0x7f7fffff]' zeros:7
// expect: out = 4607182419336888320 3936146074321813504 4039728864677593088 4039728865751334912
//     9223372036854775808 18442240474082181120 5183643170566569984
//
// run: --kernel from_integers --grid 1 --block 8 -- '[0, -1, 9007199254740993, 9007199254740995,
//     -9223372036854775808, 9223372036854775807, -18014398509481986, 12345]' zeros:8 zeros:8
// expect: as_signed = 0 13830554455654793216 4845873199050653696 4845873199050653698
//     14114281232179134464 4890909195324358656 14073748835532800000 4668012349850910720
// expect: as_unsigned = 0 4895412794951729152 4845873199050653696 4845873199050653698
//     4890909195324358656 4890909195324358656 4895403998858706944 4668012349850910720
//
// run: --kernel compared --grid 1 --block 6 -- '[1.0, -2.0, 0.0, nan, 5e-324, -inf]'
//     '[1.0000000000000002, -3.0, -0.0, 1.0, 0.0, -inf]' zeros:6
// expect: out = 9 76 6 24 12 102

using u64 = unsigned long long;

__global__ void narrowed(const double *in, unsigned *floats, unsigned short *halves)
{
    int i = threadIdx.x;
    floats[i] = __float_as_uint(float(in[i]));
    halves[i] = __builtin_bit_cast(unsigned short, _Float16(in[i]));
}

__global__ void widened(const unsigned *in, u64 *out)
{
    out[threadIdx.x] = __double_as_longlong(__uint_as_float(in[threadIdx.x]));
}

__global__ void from_integers(const long long *in, u64 *as_signed, u64 *as_unsigned)
{
    int i = threadIdx.x;
    as_signed[i] = __double_as_longlong(double(in[i]));
    as_unsigned[i] = __double_as_longlong(double(u64(in[i])));
}

__global__ void compared(const double *xs, const double *ys, int *out)
{
    double x = xs[threadIdx.x], y = ys[threadIdx.x];
    out[threadIdx.x] = (x < y) + 2 * (x == y) + 4 * (x >= y) + 8 * (x != y) + 16 * isnan(x) +
                       32 * isinf(x) + 64 * (-x > 1);
}
