// What all cooperative groups share: the class that can stand for any of them, and moving values.
#pragma once

namespace cooperative_groups {
namespace __detail {

__device__ void refuse_grid_sync() __attribute__((error(
    "grid-wide synchronisation (`grid_group::sync`) is not supported")));

template <class T> struct Decay { typedef __remove_cvref(T) type; };
template <class T> using Plain = typename Decay<T>::type;

// A value as the 32-bit words that lanes exchange.
template <class T> struct Words {
  static constexpr unsigned count = (sizeof(T) + 3) / 4;
  alignas(T) alignas(4) unsigned at[count];
  __ANYWARP_DEVICE T value() const { return *(const T *)at; }
};
template <class T> __ANYWARP_DEVICE Words<T> to_words(const T &value) {
  static_assert(__is_trivially_copyable(T), "threads can exchange only trivially copyable types");
  Words<T> words = {};
  __builtin_memcpy(words.at, &value, sizeof(T));
  return words;
}
template <class T, class Move> __ANYWARP_DEVICE T move_words(const T &value, Move move) {
  Words<T> words = to_words(value);
#pragma unroll
  for (unsigned i = 0; i < words.count; i++)
    words.at[i] = move(words.at[i]);
  return words.value();
}

__ANYWARP_DEVICE unsigned lane() { return __nvvm_read_ptx_sreg_laneid(); }
__ANYWARP_DEVICE unsigned count(unsigned lanes) { return __builtin_popcount(lanes); }
__ANYWARP_DEVICE unsigned rank_among(unsigned lanes) { return count(lanes & ((1u << lane()) - 1)); }
__ANYWARP_DEVICE unsigned rank_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
__ANYWARP_DEVICE unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }

// The caller's run of `size` lanes, which is a power of two.
__ANYWARP_DEVICE unsigned segment(unsigned size) {
  return size >= 32 ? ~0u : ((1u << size) - 1) << (lane() & -size);
}

// A barrier for a tile of several warps. `arrivals` counts warps, and is a multiple of the tile's
// number of them whenever none is waiting.
__ANYWARP_DEVICE void sync_warps(unsigned *arrivals, unsigned size) {
  if (size == block_size())
    return __syncthreads();
  unsigned ticket = 0;
  __threadfence_block();
  __syncwarp();
  if (lane() == 0)
    ticket = atomicAdd_block(arrivals, 1u);
  unsigned goal = (__anywarp_idx(~0u, ticket, 0, 32) | (size / 32 - 1)) + 1;
  while (int(*(volatile unsigned *)arrivals - goal) < 0) {
  }
  __threadfence_block();
}

enum class Kind { Segment, Lanes, Warps, Block, Grid };

// Nearly all of this is known once the kernel is inlined, and the rest is dead.
struct Members {
  Kind kind;
  // Those in the caller's warp.
  unsigned lanes;
  unsigned long long rank, size;
  unsigned *arrivals;
};

} // namespace __detail

class thread_group {
public:
  __detail::Members __members;

  __ANYWARP_DEVICE explicit thread_group(__detail::Members members) : __members(members) {}
  __ANYWARP_DEVICE unsigned long long thread_rank() const { return __members.rank; }
  __ANYWARP_DEVICE unsigned long long num_threads() const { return __members.size; }
  __ANYWARP_DEVICE unsigned long long size() const { return __members.size; }
  __ANYWARP_DEVICE bool is_valid() const { return __members.kind != __detail::Kind::Grid; }

  __ANYWARP_DEVICE void sync() const {
    if (__members.kind == __detail::Kind::Grid)
      __detail::refuse_grid_sync();
    else if (__members.kind == __detail::Kind::Block)
      __syncthreads();
    else if (__members.kind == __detail::Kind::Warps)
      __detail::sync_warps(__members.arrivals, __members.size);
    else
      __syncwarp(__members.lanes);
  }
};

} // namespace cooperative_groups
