// Thread block clusters, which no launch can ask for. A kernel that uses one is refused.
#pragma once

__device__ unsigned __anywarp_no_cluster() __attribute__((error(
    "a thread block cluster is not supported")));

#if __ANYWARP_SINCE(900) && !defined(__HIP__)
#define __ANYWARP_CLUSTER_FUNCTION(Result, name, ...)                                              \
  __device__ Result name(__VA_ARGS__) __attribute__((error(                                        \
      "a thread block cluster (`" #name "`) is not supported")));
__ANYWARP_CLUSTER_FUNCTION(unsigned, __clusterDimIsSpecified)
__ANYWARP_CLUSTER_FUNCTION(dim3, __clusterDim)
__ANYWARP_CLUSTER_FUNCTION(dim3, __clusterRelativeBlockIdx)
__ANYWARP_CLUSTER_FUNCTION(dim3, __clusterGridDimInClusters)
__ANYWARP_CLUSTER_FUNCTION(dim3, __clusterIdx)
__ANYWARP_CLUSTER_FUNCTION(unsigned, __clusterRelativeBlockRank)
__ANYWARP_CLUSTER_FUNCTION(unsigned, __clusterSizeInBlocks)
__ANYWARP_CLUSTER_FUNCTION(void, __cluster_barrier_arrive)
__ANYWARP_CLUSTER_FUNCTION(void, __cluster_barrier_arrive_relaxed)
__ANYWARP_CLUSTER_FUNCTION(void, __cluster_barrier_wait)
__ANYWARP_CLUSTER_FUNCTION(void *, __cluster_map_shared_rank, const void *, unsigned)
__ANYWARP_CLUSTER_FUNCTION(uint2, __cluster_map_shared_multicast, const void *, unsigned)
__ANYWARP_CLUSTER_FUNCTION(unsigned, __cluster_query_shared_rank, const void *)

// A block is a cluster of its own.
__ANYWARP_DEVICE unsigned __isCtaShared(const void *p) { return __isShared(p); }
__ANYWARP_DEVICE unsigned __isClusterShared(const void *p) { return __isShared(p); }
__ANYWARP_DEVICE void __threadfence_cluster() { __threadfence(); }
#endif
