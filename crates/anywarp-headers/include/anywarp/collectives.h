// Matches and reductions within a warp.
#pragma once

#if __ANYWARP_SINCE(700)
// Values are compared as bits.
#define __ANYWARP_MATCH(T, Bits, suffix)                                                           \
  __ANYWARP_DEVICE __anywarp_mask __match_any_sync(__anywarp_mask mask, T value) {                 \
    return __nvvm_match_any_sync_##suffix(mask, __builtin_bit_cast(Bits, value));                  \
  }                                                                                                \
  __ANYWARP_DEVICE __anywarp_mask __match_all_sync(__anywarp_mask mask, T value, int *agree) {     \
    return __nvvm_match_all_sync_##suffix##p(mask, __builtin_bit_cast(Bits, value), agree);        \
  }
__ANYWARP_MATCH(int, unsigned, i32)
__ANYWARP_MATCH(unsigned, unsigned, i32)
__ANYWARP_MATCH(float, unsigned, i32)
__ANYWARP_MATCH(long, long, i64)
__ANYWARP_MATCH(unsigned long, long, i64)
__ANYWARP_MATCH(long long, long, i64)
__ANYWARP_MATCH(unsigned long long, long, i64)
__ANYWARP_MATCH(double, long, i64)
#endif

#if __ANYWARP_SINCE(800)
#define __ANYWARP_REDUCE(name, T, operation)                                                       \
  __ANYWARP_DEVICE T name(__anywarp_mask mask, T value) {                                          \
    return __nvvm_redux_sync_##operation(value, mask);                                             \
  }
__ANYWARP_REDUCE(__reduce_add_sync, int, add)
__ANYWARP_REDUCE(__reduce_add_sync, unsigned, add)
__ANYWARP_REDUCE(__reduce_min_sync, int, min)
__ANYWARP_REDUCE(__reduce_min_sync, unsigned, umin)
__ANYWARP_REDUCE(__reduce_max_sync, int, max)
__ANYWARP_REDUCE(__reduce_max_sync, unsigned, umax)
__ANYWARP_REDUCE(__reduce_and_sync, unsigned, and)
__ANYWARP_REDUCE(__reduce_or_sync, unsigned, or)
__ANYWARP_REDUCE(__reduce_xor_sync, unsigned, xor)
#endif

#ifdef __HIP__
template <class T> __ANYWARP_DEVICE __anywarp_mask __match_any(T value) {
  return __match_any_sync(__activemask(), value);
}
template <class T> __ANYWARP_DEVICE __anywarp_mask __match_all(T value, int *agree) {
  return __match_all_sync(__activemask(), value, agree);
}
__ANYWARP_DEVICE __anywarp_mask __ballot64(int p) { return __ballot(p); }
__ANYWARP_DEVICE __anywarp_mask __lanemask_eq() { return __nvvm_read_ptx_sreg_lanemask_eq() + 0u; }
__ANYWARP_DEVICE __anywarp_mask __lanemask_lt() { return __nvvm_read_ptx_sreg_lanemask_lt() + 0u; }
__ANYWARP_DEVICE __anywarp_mask __lanemask_gt() { return __nvvm_read_ptx_sreg_lanemask_gt() + 0u; }
#endif
