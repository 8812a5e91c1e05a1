// The groups that are whole blocks: one block, a cluster and the grid.
#pragma once

#include "group.h"

namespace cooperative_groups {

// NVIDIA's older GPUs need this for tiles of several warps. Here those have memory of their own.
template <unsigned MostThreads = 1024> struct block_tile_memory {};

class thread_block : public thread_group {
public:
  struct arrival_token {};

  __ANYWARP_DEVICE thread_block()
      : thread_group({__detail::Kind::Block, ~0u, thread_rank(), size(), nullptr}) {}
  static __ANYWARP_DEVICE void sync() { __syncthreads(); }
  // Arriving is put off until the wait, which the block's threads must all reach.
  __ANYWARP_DEVICE arrival_token barrier_arrive() const { return {}; }
  __ANYWARP_DEVICE void barrier_wait(arrival_token &&) const { __syncthreads(); }

  static __ANYWARP_DEVICE unsigned thread_rank() { return __detail::rank_in_block(); }
  static __ANYWARP_DEVICE unsigned num_threads() { return __detail::block_size(); }
  static __ANYWARP_DEVICE unsigned size() { return num_threads(); }
  static __ANYWARP_DEVICE dim3 thread_index() { return threadIdx; }
  static __ANYWARP_DEVICE dim3 group_index() { return blockIdx; }
  static __ANYWARP_DEVICE dim3 dim_threads() { return blockDim; }
  static __ANYWARP_DEVICE dim3 group_dim() { return blockDim; }
};

__ANYWARP_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned MostThreads>
__ANYWARP_DEVICE thread_block this_thread_block(block_tile_memory<MostThreads> &) {
  return {};
}

class grid_group : public thread_group {
public:
  struct arrival_token {};

  __ANYWARP_DEVICE grid_group()
      : thread_group({__detail::Kind::Grid, ~0u, thread_rank(), size(), nullptr}) {}
  __ANYWARP_DEVICE arrival_token barrier_arrive() const { return sync(), arrival_token(); }
  __ANYWARP_DEVICE void barrier_wait(arrival_token &&) const { sync(); }

  static __ANYWARP_DEVICE unsigned long long block_rank() {
    return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static __ANYWARP_DEVICE unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static __ANYWARP_DEVICE unsigned long long num_blocks() {
    return 1ull * gridDim.x * gridDim.y * gridDim.z;
  }
  static __ANYWARP_DEVICE unsigned long long num_threads() {
    return num_blocks() * thread_block::size();
  }
  static __ANYWARP_DEVICE unsigned long long size() { return num_threads(); }
  static __ANYWARP_DEVICE dim3 block_index() { return blockIdx; }
  static __ANYWARP_DEVICE dim3 dim_blocks() { return gridDim; }
  static __ANYWARP_DEVICE dim3 group_dim() { return gridDim; }
  static __ANYWARP_DEVICE dim3 thread_index() {
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
            blockIdx.z * blockDim.z + threadIdx.z};
  }
  static __ANYWARP_DEVICE dim3 dim_threads() {
    return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
  }

  static __ANYWARP_DEVICE unsigned long long cluster_rank() { return __anywarp_no_cluster(); }
  static __ANYWARP_DEVICE unsigned long long num_clusters() { return __anywarp_no_cluster(); }
  static __ANYWARP_DEVICE dim3 cluster_index() { return __anywarp_no_cluster(); }
  static __ANYWARP_DEVICE dim3 dim_clusters() { return __anywarp_no_cluster(); }
};

__ANYWARP_DEVICE grid_group this_grid() { return {}; }

// Each use refuses its kernel, and leaves the file's others to run.
class cluster_group : public thread_group {
public:
  struct arrival_token {};

  __ANYWARP_DEVICE cluster_group() : thread_group(thread_block()) { __anywarp_no_cluster(); }
  static __ANYWARP_DEVICE void sync() { __anywarp_no_cluster(); }
  static __ANYWARP_DEVICE arrival_token barrier_arrive() { return sync(), arrival_token(); }
  static __ANYWARP_DEVICE void barrier_wait(arrival_token && = {}) { sync(); }
  static __ANYWARP_DEVICE unsigned thread_rank() { return __anywarp_no_cluster(); }
  static __ANYWARP_DEVICE unsigned block_rank() { return __anywarp_no_cluster(); }
  static __ANYWARP_DEVICE unsigned num_threads() { return __anywarp_no_cluster(); }
  static __ANYWARP_DEVICE unsigned num_blocks() { return __anywarp_no_cluster(); }
  static __ANYWARP_DEVICE unsigned size() { return __anywarp_no_cluster(); }
  static __ANYWARP_DEVICE dim3 thread_index() { return __anywarp_no_cluster(); }
  static __ANYWARP_DEVICE dim3 block_index() { return __anywarp_no_cluster(); }
  static __ANYWARP_DEVICE dim3 dim_threads() { return __anywarp_no_cluster(); }
  static __ANYWARP_DEVICE dim3 dim_blocks() { return __anywarp_no_cluster(); }
  static __ANYWARP_DEVICE unsigned query_shared_rank(const void *) { return block_rank(); }
  template <class T> static __ANYWARP_DEVICE T *map_shared_rank(T *address, int) {
    return address + __anywarp_no_cluster();
  }
};

__ANYWARP_DEVICE cluster_group this_cluster() { return {}; }

} // namespace cooperative_groups
