// 128-bit division and conversions. With a = 2^64 + 1, a * 1000 + 7 divides back into those parts.
//
// skip: metal: it has no 128-bit integers
//
// run: --kernel wide --grid 1 --block 1 -- 1000 zeros:4 zeros:1
// expect: out = 1000 7 -1000 -7
// expect: ratio = 1000.0

__global__ void wide(long long factor, long long *out, double *ratio)
{
    unsigned __int128 a = ((unsigned __int128)(factor / 1000) << 64) + 1, b = a * factor + 7;
    out[0] = b / a;
    out[1] = b % a;
    out[2] = -(__int128)b / (__int128)a;
    out[3] = -(__int128)b % (__int128)a;
    *ratio = (double)b / (double)a;
}
