// Ballots and votes, in a full warp, in the partial warp that ends a block, and under a mask.
//
// run: --kernel votes --grid 1 --block 40 -- zeros:10
// expect: out = 1227133513 1 0 1 32 146 0 1 1 8
//
// run: --kernel masked --grid 1 --block 32 -- zeros:16
// expect: out = 2862612480*16
//
// run: --kernel active --grid 1 --block 8 -- zeros:8
// expect: is_active = 0*3 1*5

__global__ void votes(unsigned *out)
{
    int i = threadIdx.x;
    unsigned members = i < 32 ? 0xffffffff : 0xff;
    unsigned results[] = {
        __ballot_sync(members, i % 3 == 0),    __all_sync(members, i < 39) != 0,
        __any_sync(members, i == 35) != 0,     __all_sync(members, i >= 0) != 0,
        unsigned(__popc(__ballot_sync(members, true))),
    };
    if (i % 32 < 5)
        out[i / 32 * 5 + i % 32] = results[i % 32];
}

__global__ void masked(unsigned *out)
{
    int i = threadIdx.x;
    unsigned odd = __ballot_sync(0xffffffff, i % 2);
    if (i % 2)
        out[i / 2] = __ballot_sync(odd, i > 20);
}

__global__ void active(int *is_active)
{
    int i = threadIdx.x;
    if (i > 2)
        is_active[i] = (__activemask() >> i & 1) + (__activemask() & 7);
}
