// Matches and reductions take the lanes of their mask that exist and have not returned.
//
// run: --kernel whole --grid 1 --block 32 --cuda-arch 800 -- zeros:9
// expect: out = 176 176 -10 0 21 -1 256 287 287
//
// run: --kernel halves --grid 1 --block 32 --cuda-arch 800 -- zeros:32
// expect: out = 120*16 376*16
//
// run: --kernel ragged --grid 1 --block 38 --cuda-arch 800 -- zeros:38 zeros:38
// expect: least = 0*3 103*29 132*6
// expect: sums = 0*3 29*29 6*6
//
// run: --kernel scattered --grid 1 --block 8 --cuda-arch 800 -- zeros:8
// expect: out = 0 12 0 0 12 0 0 12
//
// run: --kernel apart --grid 1 --block 6 --cuda-arch 800 -- zeros:6 zeros:6
// expect: least = 1*6
// expect: peers = 7*3 56*3
//
// run: --kernel peers --grid 1 --block 6 --cuda-arch 800 -- zeros:24
// expect: out = 9 18 36 9 18 36  21 42 21 42 21 42  1 2 60*4  3 3 12 12 48 48
//
// run: --kernel agreement --grid 1 --block 4 --cuda-arch 800 -- zeros:4
// expect: out = 15 1 0 0
//
// run: --kernel aggregated --grid 2 --block 50 --cuda-arch 800 -- zeros:3
// expect: bins = 34 34 32

__global__ void whole(int *out)
{
    int x = threadIdx.x - 10;
    unsigned bits = threadIdx.x | 256;
    int results[] = {__reduce_add_sync(~0u, x),           (int)__reduce_add_sync(~0u, 0u + x),
                     __reduce_min_sync(~0u, x),           (int)__reduce_min_sync(~0u, 0u + x),
                     __reduce_max_sync(~0u, x),           (int)__reduce_max_sync(~0u, 0u + x),
                     (int)__reduce_and_sync(~0u, bits),   (int)__reduce_or_sync(~0u, bits),
                     (int)__reduce_xor_sync(~0u, threadIdx.x == 31 ? 256 : threadIdx.x)};
    if (threadIdx.x == 17)
        for (int i = 0; i < 9; i++)
            out[i] = results[i];
}

__global__ void halves(unsigned *out)
{
    out[threadIdx.x] = __reduce_add_sync(0xffffu << (threadIdx.x & 16), threadIdx.x);
}

__global__ void ragged(int *least, int *sums)
{
    if (threadIdx.x < 3)
        return;
    least[threadIdx.x] = __reduce_min_sync(~0u, 100 + (int)threadIdx.x);
    sums[threadIdx.x] = __reduce_add_sync(~0u, 1);
}

__global__ void scattered(unsigned *out)
{
    if (threadIdx.x % 3 == 1)
        out[threadIdx.x] = __reduce_add_sync(0x92, threadIdx.x);
}

__global__ void apart(int *least, unsigned *peers)
{
    int t = threadIdx.x;
    if (t % 2) {
        least[t] = __reduce_min_sync(~0u, 9 - t);
        peers[t] = __match_any_sync(~0u, t / 3);
    } else {
        int found = __reduce_min_sync(~0u, t + 1);
        peers[t] = __match_any_sync(~0u, int(t > 2));
        atomicAdd(&least[t], found);
    }
}

__global__ void peers(unsigned *out)
{
    int t = threadIdx.x;
    out[t] = __match_any_sync(~0u, t % 3 << 30);
    out[6 + t] = __match_any_sync(~0u, (long long)(t % 2) << 40);
    out[12 + t] = __match_any_sync(~0u, t == 0 ? 0.0f : t == 1 ? -0.0f : 1.0f);
    out[18 + t] = __match_any_sync(3u << (t & 6), 7u);
}

__global__ void agreement(int *out)
{
    int same, different;
    int lanes = __match_all_sync(15, 1ull << 40, &same);
    int none = __match_all_sync(15, (unsigned long long)(threadIdx.x / 3) << 40, &different);
    if (threadIdx.x == 0)
        out[0] = lanes, out[1] = same, out[2] = none, out[3] = different;
}

__global__ void aggregated(int *bins)
{
    int bin = threadIdx.x % 3;
    unsigned same = __match_any_sync(__activemask(), bin);
    int total = __reduce_add_sync(same, 1);
    if (__ffs(same) - 1 == threadIdx.x % 32)
        atomicAdd(&bins[bin], total);
}
