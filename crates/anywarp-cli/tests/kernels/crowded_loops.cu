// Loops with more state than the vector registers hold. A vote in one must still see the whole warp.
//
// run: --kernel own_count --grid 1 --block 40 -- zeros:40
// expect: out = 10 28 69 176 417 944 2079 3994
//     8043 17222 38009 89594 281399 566948 1413677 3611788
//     7815951 15509730 32793247 70898640 141975337 324079674 377563751 1294829324
//     2863201393 3688733276 339075445 3136740722 579914209 4068011724 1416292899 3535865514
//     42 92 197 496 1185 2928 6751 13914
//
// run: --kernel until_all_end --grid 1 --block 32 -- zeros:32
// expect: out = 244908184 1888963126 2643546516 2860745514 1113575424 1971359910 1004733644 3258321434
//     2566169048 1319352422 200015908 1361156650 250761248 1807181286 1377296860 2688884874
//     1637636696 3363440182 2015071604 378412074 1639741984 491612678 1339904076 3022165050
//     490681944 662077478 2358417764 3109475594 2564011808 135807590 1530706876 3535865514

template <class Test> __device__ unsigned mix(Test goes_on)
{
    unsigned a = threadIdx.x, b = 1, c = 2, d = 3, e = 4;
    for (unsigned n = 0; goes_on(n); n++) {
        unsigned old = a;
        a += b, b ^= c, c += 3 * d, d += e, e += old + n;
    }
    return a + b + c + d + e;
}

__global__ void own_count(unsigned *out)
{
    out[threadIdx.x] = mix([](unsigned n) { return n < threadIdx.x % 32; });
}

__global__ void until_all_end(unsigned *out)
{
    out[threadIdx.x] = mix([](unsigned n) { return __any_sync(~0u, n < threadIdx.x); });
}
