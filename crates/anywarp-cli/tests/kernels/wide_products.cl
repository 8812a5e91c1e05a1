// The high half of a 64-bit product, and a saturated sum with all of it.
//
// run: --kernel products --grid 1 --block 5 -- '[4611686018427387904, -4611686018427387904,
//     4611686018427387904, -5, -9223372036854775808]' '[2, 2, 2, 7, -9223372036854775808]' '[-1,
//     -1, 0, 40, -1]' zeros:10 zeros:10
// expect: as_signed = 0 9223372036854775807 -1 -9223372036854775808 0 9223372036854775807 -1 5
//     4611686018427387904 9223372036854775807
// expect: as_unsigned = 0 18446744073709551615 1 18446744073709551615 0 9223372036854775808 6
//     18446744073709551615 4611686018427387904 18446744073709551615

__kernel void products(__global long *xs, __global long *ys, __global long *zs,
                       __global long *as_signed, __global ulong *as_unsigned)
{
    int i = get_local_id(0);
    long x = xs[i], y = ys[i], z = zs[i];
    as_signed[2 * i] = mul_hi(x, y);
    as_signed[2 * i + 1] = mad_sat(x, y, z);
    as_unsigned[2 * i] = mul_hi((ulong)x, (ulong)y);
    as_unsigned[2 * i + 1] = mad_sat((ulong)x, (ulong)y, (ulong)z);
}
