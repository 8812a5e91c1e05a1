#include "check.h"

constexpr unsigned All = 0xffffffff;

template <class T> __device__ void check_shuffles(T scale) {
  int lane = threadIdx.x % 32;
  T mine = lane * scale;
  CHECK(__shfl_sync(All, mine, 5) == 5 * scale);
  CHECK(__shfl_sync(All, mine, 9, 8) == (lane / 8 * 8 + 1) * scale);
  CHECK(__shfl_up_sync(All, mine, 2) == (lane < 2 ? lane : lane - 2) * scale);
  CHECK(__shfl_down_sync(All, mine, 3, 16) == (lane % 16 > 12 ? lane : lane + 3) * scale);
  CHECK(__shfl_xor_sync(All, mine, 6) == (lane ^ 6) * scale);
}

//! run: shuffles block=64
__global__ void shuffles(int *done) {
  check_shuffles<signed char>(-2);
  check_shuffles<unsigned short>(2000);
  check_shuffles(-7);
  check_shuffles(100000000u);
  check_shuffles(-0x100000001L);
  check_shuffles(0x100000001UL);
  check_shuffles(-0x100000001LL);
  check_shuffles(0x100000001ULL);
  check_shuffles(0.5f);
  check_shuffles(1e100);
  CHECK(__shfl_sync(All, threadIdx.x % 32 == 3, 3));
  *done = 1;
}

//! run: votes block=32
__global__ void votes(int *done) {
  int lane = threadIdx.x;
  CHECK(__ballot_sync(All, lane & 2) == 0xcccccccc);
  CHECK(__any_sync(All, lane == 7) == 1 && __any_sync(All, 0) == 0);
  CHECK(__all_sync(All, lane + 1) == 1 && __all_sync(All, lane) == 0);
  CHECK(__uni_sync(All, 0) && __uni_sync(All, 2) && !__uni_sync(All, lane));
  if (lane < 4)
    CHECK(__all_sync(0xf, lane < 4) && (__activemask() >> lane & 1));
  __syncwarp();
  *done = 1;
}

//! run: without_masks
__global__ void without_masks(int *done) {
  CHECK(__shfl(2.5, 0) == 2.5 && __shfl_up(3, 1) == 3 && __shfl_xor(4L, 0) == 4);
  CHECK(__shfl_down(5.f, 1, 1) == 5 && __ballot(1) == 1 && __all(1) && !__any(0));
  *done = 1;
}

//! run: barriers block=50
__global__ void barriers(int *done) {
  int t = threadIdx.x;
  CHECK(__syncthreads_count(t & 4) == 24);
  CHECK(__syncthreads_and(t + 1) && !__syncthreads_and(t));
  CHECK(__syncthreads_or(t == 49) && !__syncthreads_or(0));
  *done = 1;
}

__shared__ int fixed[2][32];
extern __shared__ int words[];
extern __shared__ __align__(16) unsigned char bytes[];

//! run: shared block=32 shared=128
__global__ void shared(int *done) {
  int t = threadIdx.x;
  fixed[1][t] = words[t] = t;
  __syncthreads();
  int *either = t % 2 ? &fixed[1][3] : &words[4];
  CHECK(*either == 4 - t % 2 && bytes[4 * 31] == 31 && (size_t)&fixed[1][1] % 4 == 0);
  *done = 1;
}

// clang's own built-ins arrive as NVVM intrinsics.
//! run: nvvm block=32 arg=8
__global__ void nvvm(int *done, int width) {
  int lane = __nvvm_read_ptx_sreg_laneid(), segment = (32 - width) << 8, first = lane / 8 * 8;
  CHECK(__nvvm_shfl_sync_idx_i32(All, lane, 10, segment | 31) == first + 2);
  CHECK(__nvvm_shfl_sync_up_i32(All, lane, 3, segment) == (lane - first < 3 ? lane : lane - 3));
  CHECK(__nvvm_shfl_sync_down_f32(All, lane, 3, segment | 31) == (lane - first > 4 ? lane : lane + 3));
  CHECK(__nvvm_shfl_sync_bfly_i32(All, lane, 8, segment | 31) == (lane & 8 ? lane ^ 8 : lane));
  CHECK(__nvvm_shfl_sync_bfly_i32(All, lane, 8, 0x181f) == (lane & 8 ? lane ^ 8 : lane));
  CHECK(__nvvm_shfl_sync_down_i32(All, lane, 1, 9) == (lane < 9 ? lane + 1 : lane));
  CHECK(__nvvm_vote_ballot_sync(All, lane < 5) == 31 && __nvvm_vote_any_sync(All, lane == 3));
  CHECK(!__nvvm_vote_all_sync(All, lane) && __nvvm_vote_uni_sync(All, 0) && !__nvvm_vote_uni_sync(All, lane));
  unsigned own = 1u << lane;
  CHECK(__nvvm_read_ptx_sreg_lanemask_eq() == own && __nvvm_read_ptx_sreg_lanemask_lt() == own - 1);
  CHECK(__nvvm_read_ptx_sreg_lanemask_le() == 2 * own - 1 && __nvvm_read_ptx_sreg_lanemask_ge() == -own);
  CHECK(__nvvm_read_ptx_sreg_lanemask_gt() == -2 * own);
  CHECK(__nvvm_bar0_popc(lane < 5) == 5 && __nvvm_bar0_or(lane == 1) && !__nvvm_bar0_and(lane));
  __nvvm_membar_gl();
  __nvvm_bar_warp_sync(All);
  *done = 1;
}
