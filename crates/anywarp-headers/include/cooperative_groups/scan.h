// Prefix scans over tiles and coalesced groups.
#pragma once
#pragma clang system_header

#include "../anywarp/groups/combine.h"

namespace cooperative_groups {
namespace __detail {

// `exclusive` has no meaning in the first thread.
template <class T> struct Prefixes {
  T inclusive, exclusive;
};

template <class Group, class T, class Op>
__ANYWARP_DEVICE Prefixes<T> scan(const Group &group, T value, Op &op) {
  if constexpr (Group::__is_within_warp) {
    T inclusive = scan_lanes(group, value, op);
    return {inclusive, group.shfl_up(inclusive, 1)};
  } else {
    Tile<32> warp;
    T own = scan_lanes(warp, value, op), previous = warp.shfl_up(own, 1);
    T of_warps = scan_lanes(Tile<Group::size() / 32>(), group.__from_warp(own, lane()), op);
    unsigned index = group.thread_rank() / 32;
    T before = warp.shfl(of_warps, index - 1);
    if (index == 0)
      return {own, previous};
    return {op(own, before), lane() == 0 ? before : op(previous, before)};
  }
}

// Adds the group's total to `atomic`, and gives all threads its old value.
template <class Group, class Atomic, class T, class Op>
__ANYWARP_DEVICE T claim(const Group &group, Atomic &atomic, T inclusive, Op &op) {
  if (group.thread_rank() == group.size() - 1)
    inclusive = __detail::update(atomic, inclusive, op);
  return group.shfl(inclusive, group.size() - 1);
}

} // namespace __detail

template <class Group, class T, class Op = plus<T>>
__ANYWARP_DEVICE __detail::Combined<T, Op> inclusive_scan(const Group &group, T value, Op op = {}) {
  if constexpr (Group::__is_within_warp)
    return __detail::scan_lanes(group, __detail::Combined<T, Op>(value), op);
  else
    return __detail::scan(group, __detail::Combined<T, Op>(value), op).inclusive;
}

// The first thread gets `T()`, whatever the operator.
template <class Group, class T, class Op = plus<T>>
__ANYWARP_DEVICE __detail::Combined<T, Op> exclusive_scan(const Group &group, T value, Op op = {}) {
  typedef __detail::Combined<T, Op> Result;
  Result exclusive = __detail::scan(group, Result(value), op).exclusive;
  return group.thread_rank() == 0 ? Result() : exclusive;
}

template <class Group, class Atomic, class T, class Op = plus<T>>
__ANYWARP_DEVICE __detail::Combined<T, Op>
inclusive_scan_update(const Group &group, Atomic &&atomic, T value, Op op = {}) {
  auto inclusive = cooperative_groups::inclusive_scan(group, value, op);
  return op(__detail::claim(group, atomic, inclusive, op), inclusive);
}

template <class Group, class Atomic, class T, class Op = plus<T>>
__ANYWARP_DEVICE __detail::Combined<T, Op>
exclusive_scan_update(const Group &group, Atomic &&atomic, T value, Op op = {}) {
  auto prefixes = __detail::scan(group, __detail::Combined<T, Op>(value), op);
  auto old = __detail::claim(group, atomic, prefixes.inclusive, op);
  return group.thread_rank() == 0 ? old : op(old, prefixes.exclusive);
}

} // namespace cooperative_groups
