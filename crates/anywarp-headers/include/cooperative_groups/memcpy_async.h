// Copies that a group's threads share. Each has done its part when it returns, so to wait is only
// to synchronise.
#pragma once
#pragma clang system_header

#include "../cooperative_groups.h"
#include "../cuda_pipeline.h"

namespace cooperative_groups {
namespace __detail {

template <class T> struct Unit : __anywarp_piece<alignof(T)> {};
template <> struct Unit<void> : __anywarp_piece<1> {};

} // namespace __detail

template <class Group, class T, class Size>
__ANYWARP_DEVICE void memcpy_async(const Group &group, T *to, const T *from, const Size &size) {
  typedef typename __detail::Unit<T>::type Unit;
  const size_t bytes = size, units = bytes / sizeof(Unit);
  for (size_t i = group.thread_rank(); i < units; i += group.size())
    ((Unit *)to)[i] = ((const Unit *)from)[i];
  for (size_t i = units * sizeof(Unit) + group.thread_rank(); i < bytes; i += group.size())
    ((char *)to)[i] = ((const char *)from)[i];
}

// Copies the smaller number of elements.
template <class Group, class T, class Room, class Count>
__ANYWARP_DEVICE void memcpy_async(const Group &group, T *to, const Room &room, const T *from,
                                   const Count &count) {
  size_t least = size_t(room) < size_t(count) ? size_t(room) : size_t(count);
  cooperative_groups::memcpy_async(group, to, from, least * sizeof(T));
}

template <class Group> __ANYWARP_DEVICE void wait(const Group &group) { group.sync(); }
template <unsigned Stages, class Group> __ANYWARP_DEVICE void wait_prior(const Group &group) {
  group.sync();
}

} // namespace cooperative_groups
