// Cooperative groups of lanes that need not be neighbours.
//
// run: --kernel append --grid 2 --block 40 -- zeros:1 zeros:28
// expect: count = 28
// expect: taken = 1*28
//
// run: --kernel labels --grid 1 --block 8 -- zeros:56
// expect: out = 9 12 7 9 12 7 9 12  0 0 0 1 1 1 2 2  3 13 23 3 13 23 3 13  3 4 5 6 7 5 6 7
//   0 0 0 0 1 2 3 5  6*2 2 6*2 2 6*2  0 1 2 3 5 7 9 12
//
// run: --kernel sides --grid 1 --block 8 -- zeros:24
// expect: out = 2 12 12 2 12 12 2 12  3 3 3 3 9 9 6 7  5 25 6 2 6 25 5 25

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

__global__ void append(int *count, int *taken)
{
    if (threadIdx.x % 3 == 0) {
        cg::coalesced_group active = cg::coalesced_threads();
        int first = 0;
        if (active.thread_rank() == 0)
            first = atomicAdd(count, active.size());
        taken[active.shfl(first, 0) + active.thread_rank()]++;
    }
}

__global__ void labels(int *out)
{
    int t = threadIdx.x;
    auto group = cg::labeled_partition(cg::tiled_partition<8>(cg::this_thread_block()), t % 3);
    out[t] = cg::reduce(group, float(t), cg::plus<float>());
    out[8 + t] = group.thread_rank();
    out[16 + t] = 10 * group.meta_group_rank() + group.meta_group_size();
    out[24 + t] = group.shfl_down(t, 1);
    out[32 + t] = cg::exclusive_scan(group, t);
    out[40 + t] = group.ballot(t > 2);
    out[48 + t] = cg::inclusive_scan(group, t);
}

__global__ void sides(int *out)
{
    int t = threadIdx.x;
    auto side = cg::binary_partition(cg::tiled_partition<8>(cg::this_thread_block()), t % 3 != 0);
    out[t] = 10 * side.meta_group_rank() + side.meta_group_size();
    out[8 + t] = cg::reduce(cg::tiled_partition(side, 2), t, cg::plus<int>());
    out[16 + t] = side.match_any(t % 2);
}
