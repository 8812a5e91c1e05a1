// Intel's sub-group functions, which clang does not declare by itself.
#pragma clang system_header

#define __ANYWARP_INTEL __attribute__((overloadable, convergent))

#define __ANYWARP_SHUFFLES(T)                                                                      \
  T __ANYWARP_INTEL intel_sub_group_shuffle(T, uint);                                              \
  T __ANYWARP_INTEL intel_sub_group_shuffle_xor(T, uint);                                          \
  T __ANYWARP_INTEL intel_sub_group_shuffle_down(T, T, uint);                                      \
  T __ANYWARP_INTEL intel_sub_group_shuffle_up(T, T, uint);
#define __ANYWARP_BROADCAST(T) T __ANYWARP_INTEL intel_sub_group_broadcast(T, uint);
#define __ANYWARP_WIDTHS(F, T) F(T) F(T##2) F(T##3) F(T##4) F(T##8) F(T##16)
#define __ANYWARP_COLLECTIVES(T, form)                                                             \
  T __ANYWARP_INTEL intel_sub_group_##form##_add(T);                                               \
  T __ANYWARP_INTEL intel_sub_group_##form##_min(T);                                               \
  T __ANYWARP_INTEL intel_sub_group_##form##_max(T);
#define __ANYWARP_NARROW(T)                                                                        \
  __ANYWARP_WIDTHS(__ANYWARP_SHUFFLES, T)                                                          \
  __ANYWARP_WIDTHS(__ANYWARP_BROADCAST, T)                                                         \
  __ANYWARP_COLLECTIVES(T, reduce)                                                                 \
  __ANYWARP_COLLECTIVES(T, scan_exclusive)                                                         \
  __ANYWARP_COLLECTIVES(T, scan_inclusive)
#define __ANYWARP_BLOCK(T, suffix, n)                                                              \
  T##n __ANYWARP_INTEL intel_sub_group_block_read##suffix##n(const __global T *);                  \
  void __ANYWARP_INTEL intel_sub_group_block_write##suffix##n(__global T *, T##n);
#define __ANYWARP_BLOCKS(T, suffix)                                                                \
  __ANYWARP_BLOCK(T, suffix, )                                                                     \
  __ANYWARP_BLOCK(T, suffix, 2)                                                                    \
  __ANYWARP_BLOCK(T, suffix, 4)                                                                    \
  __ANYWARP_BLOCK(T, suffix, 8)

__ANYWARP_WIDTHS(__ANYWARP_SHUFFLES, float)
__ANYWARP_WIDTHS(__ANYWARP_SHUFFLES, int)
__ANYWARP_WIDTHS(__ANYWARP_SHUFFLES, uint)
__ANYWARP_SHUFFLES(long)
__ANYWARP_SHUFFLES(ulong)
__ANYWARP_SHUFFLES(half)
__ANYWARP_SHUFFLES(double)
__ANYWARP_NARROW(char)
__ANYWARP_NARROW(uchar)
__ANYWARP_NARROW(short)
__ANYWARP_NARROW(ushort)
__ANYWARP_BLOCKS(uint, )
__ANYWARP_BLOCKS(uchar, _uc)
__ANYWARP_BLOCK(uchar, _uc, 16)
__ANYWARP_BLOCKS(ushort, _us)
__ANYWARP_BLOCK(ushort, _us, 16)
__ANYWARP_BLOCKS(uint, _ui)
__ANYWARP_BLOCKS(ulong, _ul)
