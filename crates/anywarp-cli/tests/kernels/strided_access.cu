// Loads and stores whose addresses are uniform, consecutive, strided, reversed, scattered, or
// consecutive only until a narrow index wraps.
//
// run: --kernel patterns --grid 1 --block 40 -- 6 iota:256 zeros:40
// expect: out = 2875 3061 2202 2432 2671 2945 2174 2492 2819 2114 2498 1837 2252 2702 2107 2601
//     2037 2575 2068 1583 2174 1733 2381 1984 1596 1243 1979 1670 1370 1105 1929 1708 1496 1319
//     1164 1031 907 818 751 706
//
// run: --kernel wrapping --grid 1 --block 32 -- 250 iota:256 zeros:32 zeros:32
// expect: bytes = 250..255 0..25
// expect: words = 498 500 502 504 506 508 254 256 2 4 6 8 10 12 14 16 18 20 22 24 26 28 30 32 34
//     36 38 40 42 44 46 48
//
// run: --kernel interleaved --grid 1 --block 18 -- iota:36 zeros:56
// expect: out = 1 0 0 3 0 2 5 0 4 7 0 6 9 0 0 11 0 10 13 0 12 15 0 14 17 0 0 19 0 18 21 0 20 23 0
//     22 25 0 0 27 0 26 29 0 28 31 0 30 33 0 0 35 0 34 0 0

__global__ void patterns(int stride, const int *in, int *out)
{
    int i = threadIdx.x;
    out[39 - i] = in[stride] + 2 * in[i] + 3 * in[3 * i] + 5 * in[stride * i] + 7 * in[100 - i] +
                  11 * in[i * i % 97] + 13 * in[i / 4];
}

__global__ void wrapping(int start, const int *in, int *bytes, int *words)
{
    bytes[threadIdx.x] = in[static_cast<unsigned char>(start + threadIdx.x)];
    words[threadIdx.x] = in[(start + threadIdx.x) % 256] +
                         (in + 128)[static_cast<signed char>(threadIdx.x + 120)];
}

__global__ void interleaved(const short *in, short *out)
{
    int i = threadIdx.x;
    out[3 * i] = in[2 * i + 1];
    if (i % 4 != 0)
        out[3 * i + 2] = in[2 * i];
}
