// run: --kernel k --grid 1 --block 32 -- zeros:32
// expect: out = 1*4 0*28
// A `bool` label gives a binary partition, whose true side has rank 1.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__global__ void k(int *out) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  out[threadIdx.x] = cg::labeled_partition(warp, threadIdx.x < 4).meta_group_rank();
}
