// A `_sync` operation meets the lanes in its mask, even those that reach one in another branch or
// in another pass of a loop.
//
// run: --kernel shuffle --grid 1 --block 32 -- zeros:32
// expect: out = -103 200 -101 202 -107 204 -105 206 -111 208 -109 210 -115 212 -113 214 -119 216
//     -117 218 -123 220 -121 222 -127 224 -125 226 -131 228 -129 230
//
// run: --kernel ballot --grid 1 --block 32 -- zeros:32
// expect: out = 4026532522*10 268434773*22
//
// run: --kernel syncwarp --grid 1 --block 32 -- zeros:32
// expect: out = 116..131 0..15
//
// run: --kernel separate_halves --grid 1 --block 32 -- zeros:32
// expect: out = 2*16 20*16
//
// run: --kernel different_passes --grid 1 --block 32 -- zeros:32
// expect: out = 101 202 3 104 205 6 107 208 9 110 211 12 113 214 15 116 217 18 119 220 21 122 223
//     24 125 226 27 128 229 30 131 0

constexpr unsigned ALL = 0xffffffff;

__global__ void shuffle(int *out)
{
    int i = threadIdx.x;
    if (i % 2)
        out[i] = __shfl_xor_sync(ALL, 100 + i, 1);
    else
        out[i] = -__shfl_xor_sync(ALL, 200 + i, 3);
}

__global__ void ballot(unsigned *out)
{
    int i = threadIdx.x;
    if (i < 10)
        out[i] = __ballot_sync(ALL, i % 2);
    else
        out[i] = ~__ballot_sync(ALL, i >= 28);
}

__global__ void syncwarp(int *out)
{
    __shared__ int slots[32];
    int i = threadIdx.x;
    if (i < 16) {
        slots[i] = i;
        __syncwarp();
        out[i] = slots[i + 16];
    } else {
        slots[i] = 100 + i;
        __syncwarp();
        out[i] = slots[i - 16];
    }
}

__global__ void separate_halves(int *out)
{
    int i = threadIdx.x;
    out[i] = __shfl_sync(i < 16 ? 0x0000ffff : 0xffff0000, i, i < 16 ? 2 : 20);
}

__global__ void different_passes(int *out)
{
    int i = threadIdx.x;
    for (int pass = 0; pass < 3; pass++)
        if (pass == i % 3)
            out[i] = __shfl_sync(ALL, 100 * pass + i, i + 1);
}
