// The four shuffles, in whole warps and in segments, for 32-bit and 64-bit values.
//
// run: --kernel modes --grid 1 --block 32 -- 32 zeros:32 zeros:32 zeros:32 zeros:32
// expect: from_lane = 5*32
// expect: up = 0 1 2 0..28
// expect: down = 3..31 29 30 31
// expect: across = 9 8 11 10 13 12 15 14 1 0 3 2 5 4 7 6 25 24 27 26 29 28 31 30 17 16 19 18 21 20
//     23 22
//
// run: --kernel modes --grid 1 --block 32 -- 8 zeros:32 zeros:32 zeros:32 zeros:32
// expect: from_lane = 5*8 13*8 21*8 29*8
// expect: up = 0 1 2 0..4 8 9 10 8..12 16 17 18 16..20 24 25 26 24..28
// expect: down = 3..7 5 6 7 11..15 13 14 15 19..23 21 22 23 27..31 29 30 31
// expect: across = 0..7 1 0 3 2 5 4 7 6 16..23 17 16 19 18 21 20 23 22
//
// run: --kernel wide --grid 1 --block 32 -- zeros:6 zeros:6
// expect: integers = 1099511627775 8796093022200 16492674416625 24189255811050 31885837205475
//     4398046511100
// expect: doubles = 31.5 30.5 29.5 28.5 27.5 26.5
//
// run: --kernel scan_by_warp --grid 1 --block 8,8 -- zeros:64
// expect: sums = 0 1 3 6 10 15 21 28 36 45 55 66 78 91 105 120 136 153 171 190 210 231 253 276 300
//     325 351 378 406 435 465 496 32 65 99 134 170 207 245 284 324 365 407 450 494 539 585 632 680
//     729 779 830 882 935 989 1044 1100 1157 1215 1274 1334 1395 1457 1520

constexpr unsigned ALL = 0xffffffff;

__global__ void modes(int width, int *from_lane, int *up, int *down, int *across)
{
    int i = threadIdx.x;
    from_lane[i] = __shfl_sync(ALL, i, 5, width);
    up[i] = __shfl_up_sync(ALL, i, 3, width);
    down[i] = __shfl_down_sync(ALL, i, 3, width);
    across[i] = __shfl_xor_sync(ALL, i, 9, width);
}

__global__ void wide(long long *integers, double *doubles)
{
    int i = threadIdx.x;
    long long integer = __shfl_sync(ALL, (static_cast<long long>(i) << 40) - i, i * 7 + 33);
    double fraction = __shfl_xor_sync(ALL, double(i + 0.5f), 31);
    if (i < 6) {
        integers[i] = integer;
        doubles[i] = fraction;
    }
}

// Warps are cut from the block with x fastest, so here each holds four rows.
__global__ void scan_by_warp(int *sums)
{
    int i = threadIdx.y * blockDim.x + threadIdx.x, sum = i;
    for (int offset = 1; offset < warpSize; offset *= 2) {
        int earlier = __shfl_up_sync(ALL, sum, offset);
        if (i % warpSize >= offset)
            sum += earlier;
    }
    sums[i] = sum;
}
