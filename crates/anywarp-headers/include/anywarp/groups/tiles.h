// Tiles, whose size is a power of two that the compiler knows.
#pragma once

#include "blocks.h"
#include "lanes.h"

namespace cooperative_groups {
namespace __detail {

template <unsigned Size, bool IsWithinWarp = (Size <= 32)> class Tile : public thread_group {
  static __ANYWARP_DEVICE unsigned lanes() { return segment(Size); }
  static __ANYWARP_DEVICE unsigned by_rank(unsigned votes) { return votes >> (lane() & -Size); }

public:
  __ANYWARP_DEVICE Tile() : thread_group({Kind::Segment, lanes(), thread_rank(), Size, nullptr}) {}
  template <class Parent> static __ANYWARP_DEVICE void __prepare(const Parent &) {}

  static __ANYWARP_DEVICE void sync() { __syncwarp(lanes()); }
  static __ANYWARP_DEVICE unsigned thread_rank() { return lane() % Size; }

  template <class T> __ANYWARP_DEVICE T shfl(T value, int rank) const {
    return move_words(value, [=](int word) { return __anywarp_idx(lanes(), word, rank, Size); });
  }
  template <class T> __ANYWARP_DEVICE T shfl_up(T value, unsigned n) const {
    return move_words(value, [=](int word) { return __anywarp_up(lanes(), word, n, Size); });
  }
  template <class T> __ANYWARP_DEVICE T shfl_down(T value, unsigned n) const {
    return move_words(value, [=](int word) { return __anywarp_down(lanes(), word, n, Size); });
  }
  template <class T> __ANYWARP_DEVICE T shfl_xor(T value, unsigned n) const {
    return move_words(value, [=](int word) { return __anywarp_xor(lanes(), word, n, Size); });
  }

  __ANYWARP_DEVICE int any(int p) const { return __any_sync(lanes(), p); }
  __ANYWARP_DEVICE int all(int p) const { return __all_sync(lanes(), p); }
  __ANYWARP_DEVICE __anywarp_mask ballot(int p) const { return by_rank(__ballot_sync(lanes(), p)); }
  template <class T> __ANYWARP_DEVICE __anywarp_mask match_any(T value) const {
    return by_rank(peers(lanes(), value));
  }
  template <class T> __ANYWARP_DEVICE __anywarp_mask match_all(T value, int &agree) const {
    agree = peers(lanes(), value) == lanes();
    return agree ? by_rank(lanes()) : 0;
  }
};

// Shared memory for `Slots` values. Tiles of all sizes use it, each at its own threads' places.
template <unsigned Slots, unsigned WordsPerSlot> __ANYWARP_DEVICE unsigned *scratch() {
  static __shared__ unsigned words[Slots * WordsPerSlot];
  return words;
}

// A tile of several warps, which talk through shared memory.
template <unsigned Size> class Tile<Size, false> : public thread_group {
  static __ANYWARP_DEVICE unsigned *arrivals() {
    static __shared__ unsigned counters[1024 / Size];
    return &counters[rank_in_block() / Size];
  }

  // Threads that pass `offers` fill slot `to`, and then each reads slot `from`.
  template <unsigned Slots, class T>
  static __ANYWARP_DEVICE T exchange(const T &value, bool offers, unsigned to, unsigned from) {
    Words<T> words = to_words(value);
    unsigned *slots = scratch<Slots, Words<T>::count>();
    for (unsigned i = 0; offers && i < words.count; i++)
      slots[i * Slots + to] = words.at[i];
    sync();
    for (unsigned i = 0; i < words.count; i++)
      words.at[i] = slots[i * Slots + from];
    sync();
    return words.value();
  }

  template <class T> static __ANYWARP_DEVICE T read_rank(const T &value, unsigned rank) {
    unsigned own = rank_in_block(), source = rank < Size ? (own & -Size) + rank : own;
    return move_words(value, [=](int word) { return exchange<1024>(word, true, own, source); });
  }

public:
  __ANYWARP_DEVICE Tile() : thread_group({Kind::Warps, ~0u, thread_rank(), Size, arrivals()}) {}
  template <class Parent> static __ANYWARP_DEVICE void __prepare(const Parent &parent) {
    if (parent.size() == Size)
      return;
    parent.sync();
    if (thread_rank() == 0)
      *arrivals() = 0;
    parent.sync();
  }

  // The value of the last lane of the tile's warp number `warp`.
  template <class T> static __ANYWARP_DEVICE T __from_warp(const T &value, unsigned warp) {
    unsigned own = rank_in_block() / 32;
    return exchange<32>(value, lane() == 31, own, (own & -(Size / 32)) + warp % (Size / 32));
  }

  static __ANYWARP_DEVICE void sync() { sync_warps(arrivals(), Size); }
  static __ANYWARP_DEVICE unsigned thread_rank() { return rank_in_block() % Size; }

  template <class T> __ANYWARP_DEVICE T shfl(T value, unsigned rank) const {
#ifdef __HIP__
    return read_rank(value, rank % Size);
#else
    // In CUDA, all threads name the same rank.
    return __from_warp(read_lane(~0u, value, rank), rank / 32);
#endif
  }
  __ANYWARP_DEVICE int any(int p) const {
    return __any_sync(~0u, __from_warp(__any_sync(~0u, p), lane()));
  }
  __ANYWARP_DEVICE int all(int p) const { return !any(!p); }

  // These are for HIP, in which a tile of 64 is one wave.
  template <class T> __ANYWARP_DEVICE T shfl_up(T value, unsigned n) const {
    return read_rank(value, thread_rank() - n);
  }
  template <class T> __ANYWARP_DEVICE T shfl_down(T value, unsigned n) const {
    return read_rank(value, thread_rank() + n);
  }
  template <class T> __ANYWARP_DEVICE T shfl_xor(T value, unsigned n) const {
    return read_rank(value, thread_rank() ^ n);
  }
  __ANYWARP_DEVICE unsigned long long ballot(int p) const {
    static_assert(Size == 64, "a ballot has at most 64 bits");
    unsigned half = __from_warp(__anywarp_ballot(~0u, p), lane());
    return read_lane(~0u, half, 0) | 1ull * read_lane(~0u, half, 1) << 32;
  }
};

} // namespace __detail

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public __detail::Tile<Size> {
  static_assert(Size > 0 && Size <= 1024 && (Size & (Size - 1)) == 0,
                "a tile's size is a power of two up to 1024");
  __detail::Place place;

public:
  static constexpr bool __is_within_warp = Size <= 32;

  __ANYWARP_DEVICE explicit thread_block_tile(__detail::Place place) : place(place) {}
  static __ANYWARP_DEVICE constexpr unsigned num_threads() { return Size; }
  static __ANYWARP_DEVICE constexpr unsigned size() { return Size; }
  __ANYWARP_DEVICE unsigned meta_group_rank() const { return place.rank; }
  __ANYWARP_DEVICE unsigned meta_group_size() const { return place.size; }
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size> {
public:
  __ANYWARP_DEVICE thread_block_tile()
      : thread_block_tile<Size>({meta_group_rank(), meta_group_size()}) {}
  static __ANYWARP_DEVICE unsigned meta_group_rank() { return Parent::thread_rank() / Size; }
  static __ANYWARP_DEVICE unsigned meta_group_size() { return (Parent::size() + Size - 1) / Size; }
};

// All of the parent's threads call this together.
template <unsigned Size, class Parent>
__ANYWARP_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
  __detail::Tile<Size>::__prepare(parent);
  return {};
}

__ANYWARP_DEVICE thread_block_tile<1> this_thread() { return thread_block_tile<1>({0, 1}); }

} // namespace cooperative_groups
