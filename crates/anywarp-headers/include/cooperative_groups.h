// Cooperative groups, from the lanes of a warp to the grid.
#pragma once
#pragma clang system_header

#include <stdint.h>

#include "anywarp/groups/blocks.h"
#include "anywarp/groups/lanes.h"
#include "anywarp/groups/tiles.h"

namespace cooperative_groups {

template <class Group> __ANYWARP_DEVICE void sync(const Group &group) { group.sync(); }
template <class Group>
__ANYWARP_DEVICE auto thread_rank(const Group &group) -> decltype(group.thread_rank()) {
  return group.thread_rank();
}
template <class Group>
__ANYWARP_DEVICE auto group_size(const Group &group) -> decltype(group.num_threads()) {
  return group.num_threads();
}

template <class Group, class Function, class... Arguments>
__ANYWARP_DEVICE void invoke_one(const Group &group, Function &&function,
                                 Arguments &&...arguments) {
  if (group.thread_rank() == 0)
    static_cast<Function &&>(function)(static_cast<Arguments &&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
__ANYWARP_DEVICE auto invoke_one_broadcast(const Group &group, Function &&function,
                                           Arguments &&...arguments)
    -> __detail::Plain<decltype(function(static_cast<Arguments &&>(arguments)...))> {
  typedef __detail::Plain<decltype(function(static_cast<Arguments &&>(arguments)...))> Result;
  __detail::Words<Result> result = {};
  if (group.thread_rank() == 0)
    result = __detail::to_words<Result>(function(static_cast<Arguments &&>(arguments)...));
  return group.shfl(result, 0).value();
}

} // namespace cooperative_groups
