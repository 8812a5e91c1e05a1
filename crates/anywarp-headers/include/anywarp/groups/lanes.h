// The groups that are any set of one warp's lanes, and the partitions that are made at run time.
#pragma once

#include "group.h"

namespace cooperative_groups {
namespace __detail {

// The lane that has `rank` of `lanes` below it.
__ANYWARP_DEVICE unsigned lane_of(unsigned lanes, unsigned rank) {
  unsigned found = 0;
#pragma unroll
  for (unsigned step = 16; step > 0; step /= 2)
    found += count(lanes & ((1u << (found + step)) - 1)) <= rank ? step : 0;
  return found;
}

template <class T> __ANYWARP_DEVICE T read_lane(unsigned lanes, const T &value, unsigned source) {
  return move_words(value, [=](int word) { return __anywarp_idx(lanes, word, source, 32); });
}

template <class T> __ANYWARP_DEVICE unsigned peers(unsigned lanes, const T &value) {
  Words<T> words = to_words(value);
  unsigned same = lanes;
#pragma unroll
  for (unsigned i = 0; i < words.count; i++)
    same &= __nvvm_match_any_sync_i32(lanes, words.at[i]);
  return same;
}

// Where a group stands among those that its parent was split into.
struct Place {
  unsigned rank, size;
};

} // namespace __detail

class coalesced_group : public thread_group {
  __detail::Place place;

  // From a bit per lane to a bit per rank.
  __ANYWARP_DEVICE unsigned by_rank(unsigned votes) const {
    unsigned packed = 0, left = __members.lanes;
    for (unsigned rank = 0; left != 0; rank++, left &= left - 1)
      packed |= unsigned((votes & left & -left) != 0) << rank;
    return packed;
  }

public:
  static constexpr bool __is_within_warp = true;

  __ANYWARP_DEVICE coalesced_group(unsigned lanes, __detail::Place place)
      : thread_group({__detail::Kind::Lanes, lanes, __detail::rank_among(lanes),
                      __detail::count(lanes), nullptr}),
        place(place) {}

  __ANYWARP_DEVICE void sync() const { __syncwarp(__members.lanes); }
  __ANYWARP_DEVICE unsigned thread_rank() const { return __members.rank; }
  __ANYWARP_DEVICE unsigned num_threads() const { return __members.size; }
  __ANYWARP_DEVICE unsigned size() const { return __members.size; }
  __ANYWARP_DEVICE unsigned meta_group_rank() const { return place.rank; }
  __ANYWARP_DEVICE unsigned meta_group_size() const { return place.size; }

  template <class T> __ANYWARP_DEVICE T shfl(T value, unsigned rank) const {
    return __detail::read_lane(__members.lanes, value, __detail::lane_of(__members.lanes, rank));
  }
  template <class T> __ANYWARP_DEVICE T shfl_up(T value, unsigned distance) const {
    return shfl(value, thread_rank() - (distance <= thread_rank() ? distance : 0));
  }
  template <class T> __ANYWARP_DEVICE T shfl_down(T value, unsigned distance) const {
    return shfl(value, thread_rank() + (distance < size() - thread_rank() ? distance : 0));
  }

  __ANYWARP_DEVICE int any(int p) const { return __any_sync(__members.lanes, p); }
  __ANYWARP_DEVICE int all(int p) const { return __all_sync(__members.lanes, p); }
  __ANYWARP_DEVICE __anywarp_mask ballot(int p) const {
    return by_rank(__ballot_sync(__members.lanes, p));
  }
  template <class T> __ANYWARP_DEVICE __anywarp_mask match_any(T value) const {
    return by_rank(__detail::peers(__members.lanes, value));
  }
  template <class T> __ANYWARP_DEVICE __anywarp_mask match_all(T value, int &agree) const {
    agree = __detail::peers(__members.lanes, value) == __members.lanes;
    return agree ? ~0u >> (32 - size()) : 0;
  }
};

__ANYWARP_DEVICE coalesced_group coalesced_threads() { return {__anywarp_active(), {0, 1}}; }

// `size` is a power of two up to 32.
__ANYWARP_DEVICE coalesced_group tiled_partition(const coalesced_group &parent, unsigned size) {
  unsigned all = parent.__members.lanes, first = parent.thread_rank() & -size;
  unsigned lanes = all & ~0u << __detail::lane_of(all, first);
  if (first + size < parent.size())
    lanes &= (1u << __detail::lane_of(all, first + size)) - 1;
  return {lanes, {first / size, (parent.size() + size - 1) / size}};
}

__ANYWARP_DEVICE thread_group tiled_partition(const thread_group &parent, unsigned size) {
  if (size == 0 || size > 32 || (size & (size - 1)) != 0)
    __trap();
  if (parent.__members.kind == __detail::Kind::Lanes)
    return tiled_partition(coalesced_group(parent.__members.lanes, {0, 1}), size);
  // The last tile may be short.
  unsigned rank = parent.thread_rank() & (size - 1);
  unsigned long long left = parent.size() - (parent.thread_rank() - rank);
  unsigned lanes = parent.__members.lanes & __detail::segment(size);
  return thread_group({__detail::Kind::Segment, lanes, rank, left < size ? left : size, nullptr});
}

// The parent of these two is a `coalesced_group`, or a tile within one warp.
template <class Group, class Label>
__ANYWARP_DEVICE coalesced_group labeled_partition(const Group &parent, Label label) {
  static_assert(Group::__is_within_warp, "the parent exceeds a warp");
  unsigned lanes = __detail::peers(parent.__members.lanes, label), first = lanes & -lanes;
  unsigned firsts = __ballot_sync(parent.__members.lanes, first == 1u << __detail::lane());
  return {lanes, {__detail::count(firsts & (first - 1)), __detail::count(firsts)}};
}

template <class Group>
__ANYWARP_DEVICE coalesced_group binary_partition(const Group &parent, bool side) {
  static_assert(Group::__is_within_warp, "the parent exceeds a warp");
  unsigned all = parent.__members.lanes, votes = __ballot_sync(all, side);
  unsigned lanes = side ? votes : all & ~votes;
  return {lanes, {side && lanes != all, lanes == all ? 1u : 2u}};
}

template <class Group>
__ANYWARP_DEVICE coalesced_group labeled_partition(const Group &parent, bool label) {
  return binary_partition(parent, label);
}

} // namespace cooperative_groups
