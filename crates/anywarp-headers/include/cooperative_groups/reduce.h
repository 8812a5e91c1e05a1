// Reductions over tiles and coalesced groups. Every thread gets the result.
#pragma once
#pragma clang system_header

#include "../anywarp/groups/combine.h"

namespace cooperative_groups {
namespace __detail {

// Gives false unless the warp has an instruction for this reduction.
template <class T, class Op> __ANYWARP_DEVICE bool reduce_at_once(unsigned, T &, Op &) {
  return false;
}
#define __ANYWARP_GROUP_REDUCE(name, T, operation)                                                 \
  __ANYWARP_DEVICE bool reduce_at_once(unsigned lanes, T &value, name<T> &) {                      \
    value = __nvvm_redux_sync_##operation(value, lanes);                                           \
    return true;                                                                                   \
  }
__ANYWARP_GROUP_REDUCE(plus, int, add)
__ANYWARP_GROUP_REDUCE(plus, unsigned, add)
__ANYWARP_GROUP_REDUCE(less, int, min)
__ANYWARP_GROUP_REDUCE(less, unsigned, umin)
__ANYWARP_GROUP_REDUCE(greater, int, max)
__ANYWARP_GROUP_REDUCE(greater, unsigned, umax)
__ANYWARP_GROUP_REDUCE(bit_and, int, and)
__ANYWARP_GROUP_REDUCE(bit_and, unsigned, and)
__ANYWARP_GROUP_REDUCE(bit_or, int, or)
__ANYWARP_GROUP_REDUCE(bit_or, unsigned, or)
__ANYWARP_GROUP_REDUCE(bit_xor, int, xor)
__ANYWARP_GROUP_REDUCE(bit_xor, unsigned, xor)

template <class T, class Op>
__ANYWARP_DEVICE T reduce_over(const coalesced_group &group, T value, Op &op) {
  if (reduce_at_once(group.__members.lanes, value, op))
    return value;
  return group.shfl(scan_lanes(group, value, op), group.size() - 1);
}

template <unsigned Size, class T, class Op>
__ANYWARP_DEVICE T reduce_over(const Tile<Size, true> &tile, T value, Op &op) {
  if (Size == 32 && reduce_at_once(~0u, value, op))
    return value;
#pragma unroll
  for (unsigned distance = Size / 2; distance > 0; distance /= 2)
    value = op(value, tile.shfl_xor(value, distance));
  return value;
}

template <unsigned Size, class T, class Op>
__ANYWARP_DEVICE T reduce_over(const Tile<Size, false> &tile, T value, Op &op) {
  T of_warp = tile.__from_warp(reduce_over(Tile<32>(), value, op), lane());
  return reduce_over(Tile<Size / 32>(), of_warp, op);
}

} // namespace __detail

template <class Group, class T, class Op>
__ANYWARP_DEVICE __detail::Combined<T, Op> reduce(const Group &group, T value, Op op) {
  return __detail::reduce_over(group, __detail::Combined<T, Op>(value), op);
}

template <class Group, class Atomic, class T, class Op>
__ANYWARP_DEVICE void reduce_update_async(const Group &group, Atomic &&to, T value, Op op) {
  auto total = cooperative_groups::reduce(group, value, op);
  if (group.thread_rank() == 0)
    __detail::update(to, total, op);
}

template <class Group, class Atomic, class T, class Op>
__ANYWARP_DEVICE auto reduce_store_async(const Group &group, Atomic &&to, T value, Op op)
    -> decltype(to.store(value)) {
  auto total = cooperative_groups::reduce(group, value, op);
  if (group.thread_rank() == 0)
    to.store(total);
}

template <class Group, class Result, class T, class Op>
__ANYWARP_DEVICE void reduce_store_async(const Group &group, Result *to, T value, Op op) {
  auto total = cooperative_groups::reduce(group, value, op);
  if (group.thread_rank() == 0)
    *to = total;
}

} // namespace cooperative_groups
