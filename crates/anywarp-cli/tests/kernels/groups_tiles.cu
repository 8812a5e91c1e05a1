// Cooperative groups: blocks, the grid, and tiles within a warp and of several.
//
// run: --kernel indices --grid 2,2 --block 2,1,2 -- zeros:16
// expect: out = 4160..4163 4160..4163 4160..4163 4160..4163
//
// run: --kernel any_group --grid 1 --block 64 -- zeros:64
// expect: out = 2016 6 0 0 22 0 0 0 38 0*23 1520 0*31
//
// run: --kernel small --grid 1 --block 8 -- zeros:56
// expect: out = 2*4 6*4  0 0 1 2 4 4 5 6  1 2 3 3 5 6 7 7  1 0 3 2 5 4 7 6  14*4 15*4  5 10 5 10 5 10
//   5 10  2*4 12*4
//
// run: --kernel combine --grid 1 --block 32 -- zeros:6 zeros:32 zeros:32
// expect: totals = 496 -31 31 28 31 3
// expect: inclusive = 1..32
// expect: exclusive = 0..7 0..7 0..7 0..7
//
// run: --kernel wide --grid 1 --block 128 -- zeros:8 zeros:128 zeros:128
// expect: totals = 2016 37 0 1 6112 101 1 0
// expect: inclusive = 1..64 1..64
// expect: exclusive = 0..127
//
// run: --kernel copies --grid 1 --block 4 -- [1,2,3,4,5,6,7] zeros:8
// expect: out = 3 2 1 7 6 5 4 0
//
// run: --kernel whole_grid --grid 2 --block 2 -- zeros:1
// error: groups_tiles.cu:134
// error: grid-wide synchronisation
//
// run: --kernel cluster --grid 2 --block 2 -- zeros:1
// error: groups_tiles.cu:139
// error: a thread block cluster is not supported

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

__global__ void indices(int *out)
{
    cg::grid_group grid = cg::this_grid();
    cg::thread_block block = cg::this_thread_block();
    out[grid.thread_rank()] = 1000 * grid.num_blocks() + 10 * grid.size() + block.thread_rank();
}

__device__ int sum_of(cg::thread_group group, int *scratch, int value)
{
    int rank = group.thread_rank();
    for (int distance = group.size() / 2; distance > 0; distance /= 2) {
        scratch[rank] = value;
        group.sync();
        if (rank < distance)
            value += scratch[rank + distance];
        group.sync();
    }
    return value;
}

__global__ void any_group(int *out)
{
    __shared__ int scratch[64];
    int t = threadIdx.x;
    auto block = cg::this_thread_block();
    cg::thread_group warp = cg::tiled_partition(block, 32), four = cg::tiled_partition(warp, 4);
    int all = sum_of(block, scratch, t), of_warp = sum_of(warp, scratch + (t & 32), t);
    int of_four = sum_of(four, scratch + (t & ~3), t);
    if (t == 0)
        out[0] = all, out[1] = of_four;
    else if (t == 4 || t == 8 || t == 32)
        out[t] = t == 32 ? of_warp : of_four;
}

struct Odd {
    __device__ Odd(int n) : low(n), wide(n), last(n) {}
    char low;
    long long wide;
    short last;
};

template <unsigned Size> __device__ int place(cg::thread_block_tile<Size> tile)
{
    return 10 * tile.meta_group_rank() + tile.meta_group_size();
}

__global__ void small(int *out)
{
    auto tile = cg::tiled_partition<4>(cg::this_thread_block());
    static_assert(tile.size() == 4, "");
    int t = threadIdx.x;
    out[t] = tile.shfl(Odd(t), 2).last;
    out[8 + t] = tile.shfl_up(Odd(t), 1).wide;
    out[16 + t] = tile.shfl_down(char(t), 1);
    out[24 + t] = tile.shfl_xor(make_float3(0, 0, t), 1).z;
    out[32 + t] = tile.ballot(t > 0);
    out[40 + t] = tile.match_any(t % 2);
    out[48 + t] = place(tile);
}

__global__ void combine(int *totals, int *inclusive, int *exclusive)
{
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    auto eight = cg::tiled_partition<8>(warp);
    int t = threadIdx.x;
    int results[] = {cg::reduce(warp, t, cg::plus<int>()),
                     (int)cg::reduce(warp, -1.0f * t, cg::less<float>()),
                     cg::reduce(warp, t, [](int a, int b) { return a | b; }),
                     cg::reduce(eight, t, cg::plus<int>()),
                     (int)cg::reduce(warp, threadIdx.x, cg::greater<unsigned>()),
                     cg::invoke_one_broadcast(warp, [](int n) { return n + 1; }, 2)};
    cg::invoke_one(warp, [&] {
        for (int i = 0; i < 6; i++)
            totals[i] += results[i];
    });
    inclusive[t] = cg::inclusive_scan(warp, 1);
    exclusive[t] = cg::exclusive_scan(eight, 1.0f, cg::plus<float>());
}

__global__ void copies(const int *in, int *out)
{
    __shared__ int tile[8];
    auto block = cg::this_thread_block();
    cg::memcpy_async(block, tile, in + 3, 4 * sizeof(int));
    cg::memcpy_async(block, tile + 4, 3, in, 7);
    cg::wait(block);
    for (int i = threadIdx.x; i < 7; i += 4)
        out[i] = tile[6 - i];
}

__global__ void whole_grid(int *out)
{
    atomicAdd(out, 1);
    cg::this_grid().sync();
}

__global__ void cluster(int *out)
{
    *out = cg::this_cluster().block_rank();
}

__global__ void wide(int *totals, int *inclusive, int *exclusive)
{
    __shared__ cg::block_tile_memory<128> memory;
    auto all = cg::tiled_partition<128>(cg::this_thread_block(memory));
    auto half = cg::tiled_partition<64>(all);
    int t = threadIdx.x;
    int results[] = {cg::reduce(half, t, cg::plus<int>()), half.shfl(t, 37), half.any(t == 100),
                     half.all(t != 100)};
    if (half.thread_rank() == 50)
        for (int i = 0; i < 4; i++)
            totals[4 * half.meta_group_rank() + i] = results[i];
    inclusive[t] = cg::inclusive_scan(half, 1);
    exclusive[t] = cg::exclusive_scan(all, 1);
}
