// Between floats and 128-bit integers: ties go to even, a far lower bit breaks a tie, and what is out
// of range saturates. An integer is shown as its high and low halves.
//
// skip: metal: it has no 128-bit integers
//
// run: --kernel to_float --grid 1 --block 1 -- 1 zeros:8
// expect: out = 0 1 2 -1 0 1 0 -3
//
// run: --kernel to_integer --grid 1 --block 1 -- 1 zeros:16
// expect: out = 68719476736 281474976710656 -1 -2 0 0 9223372036854775807 -1 -9223372036854775808 0 0 0 -9223372036854775808 0 0 0

__global__ void to_float(int one, long long *out)
{
    __int128 unit = one, top = unit << 100, half_step = unit << 47;
    out[0] = ((double)(top + half_step) - 0x1p100) / 0x1p48;
    out[1] = ((double)(top + half_step + 1) - 0x1p100) / 0x1p48;
    out[2] = ((double)(top + 3 * half_step) - 0x1p100) / 0x1p48;
    out[3] = ((double)-(top + half_step + 1) + 0x1p100) / 0x1p48;
    out[4] = ((float)(top + (unit << 76)) - 0x1p100f) / 0x1p77f;
    out[5] = (float)(unsigned __int128)-unit == INFINITY;
    out[6] = (double)(unit - 1);
    out[7] = (float)(-3 * unit);
}

__global__ void to_integer(double one, long long *out)
{
    __int128 results[] = {
        (__int128)(one * (0x1p100 + 0x1p48)),
        (__int128)(one * -2.75),
        (__int128)(one * 1e-30),
        (__int128)(one * 0x1p127),
        (__int128)(one * -1e300),
        (__int128)(one * NAN),
        (__int128)(unsigned __int128)((float)one * 0x1p127f),
        (__int128)(unsigned __int128)-one,
    };
    for (__int128 result : results)
        *out++ = result >> 64, *out++ = result;
}
