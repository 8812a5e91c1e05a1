// The operators of reductions and scans, and the scan that both are built on.
#pragma once

#include "../../cooperative_groups.h"

namespace cooperative_groups {

#define __ANYWARP_GROUP_OPERATOR(name, result)                                                     \
  template <class T> struct name {                                                                 \
    __ANYWARP_DEVICE T operator()(T a, T b) const { return result; }                               \
  };
__ANYWARP_GROUP_OPERATOR(plus, a + b)
__ANYWARP_GROUP_OPERATOR(less, b < a ? b : a)
__ANYWARP_GROUP_OPERATOR(greater, a < b ? b : a)
__ANYWARP_GROUP_OPERATOR(bit_and, a & b)
__ANYWARP_GROUP_OPERATOR(bit_or, a | b)
__ANYWARP_GROUP_OPERATOR(bit_xor, a ^ b)

namespace __detail {

template <class T> __device__ T &some();
template <class T, class Op> using Combined = Plain<decltype(some<Op>()(some<T>(), some<T>()))>;

// Applies an operator to a `cuda::atomic` or `cuda::atomic_ref`, and gives the old value.
#define __ANYWARP_GROUP_UPDATE(name, method)                                                       \
  template <class Atomic, class T, class U>                                                        \
  __ANYWARP_DEVICE T update(Atomic &atomic, T value, name<U>) {                                    \
    return atomic.method(value);                                                                   \
  }
__ANYWARP_GROUP_UPDATE(plus, fetch_add)
__ANYWARP_GROUP_UPDATE(less, fetch_min)
__ANYWARP_GROUP_UPDATE(greater, fetch_max)
__ANYWARP_GROUP_UPDATE(bit_and, fetch_and)
__ANYWARP_GROUP_UPDATE(bit_or, fetch_or)
__ANYWARP_GROUP_UPDATE(bit_xor, fetch_xor)
template <class Atomic, class T, class Op>
__ANYWARP_DEVICE T update(Atomic &atomic, T value, Op op) {
  T old = atomic.load();
  while (!atomic.compare_exchange_weak(old, op(old, value))) {
  }
  return old;
}

// As in CUDA, a thread's own value is the operator's first argument.
template <class Group, class T, class Op>
__ANYWARP_DEVICE T scan_lanes(const Group &group, T value, Op &op) {
#pragma unroll
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    if (group.__members.kind == Kind::Segment && distance >= group.size())
      break;
    T before = group.shfl_up(value, distance);
    if (distance <= group.thread_rank())
      value = op(value, before);
  }
  return value;
}

} // namespace __detail
} // namespace cooperative_groups
