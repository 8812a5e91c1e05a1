// HIP's own atomics and warp functions, and a tile of 64, which on AMD's wide waves is one wave.
//
// run: --kernel atomics --grid 1 --block 4 -- [0,9,0,0] [0,0,5,1]
// expect: x = 2 -1 3 4
// expect: n = 10 15 1 7
//
// run: --kernel lanes --grid 1 --block 4 -- zeros:16
// expect: out = 0 1 3 7  5 10 5 10  6*4  15*4
//
// run: --kernel wave --grid 1 --block 128 -- zeros:4
// expect: out = 2016 63 6112 63

#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

__global__ void atomics(float *x, int *n)
{
    int t = threadIdx.x, one = 1;
    unsafeAtomicAdd(x, 0.5f);
    unsafeAtomicMin(x + 1, t - 1.0f);
    safeAtomicMax(x + 2, float(t));
    atomicAddNoRet(x + 3, 1.0f);
    __hip_atomic_fetch_add(n, t + 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    __hip_atomic_fetch_or(n + 1, 1 << t, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_WORKGROUP);
    __hip_atomic_fetch_min(n + 2, t + 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
    __hip_atomic_compare_exchange_strong(n + 3, &one, 7, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                         __HIP_MEMORY_SCOPE_AGENT);
}

__global__ void lanes(int *out)
{
    int t = threadIdx.x, agree;
    out[t] = __lanemask_lt();
    out[4 + t] = __match_any(t % 2);
    out[8 + t] = __reduce_add_sync(~0ull, t);
    out[12 + t] = __match_all(2.5f, &agree);
}

__global__ void wave(int *out)
{
    namespace cg = cooperative_groups;
    auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    int sum = threadIdx.x;
    for (int distance = 32; distance > 0; distance /= 2)
        sum += tile.shfl_down(sum, distance);
    int voters = __popcll(tile.ballot(tile.thread_rank() != 40));
    if (tile.thread_rank() == 0)
        out[2 * tile.meta_group_rank()] = sum, out[2 * tile.meta_group_rank() + 1] = voters;
}
