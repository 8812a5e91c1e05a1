// What the 16-bit and 8-bit floats share.
#pragma once

// HIP's releases differ in what they declare, and programs define what theirs lacks. A template
// gives way to such a definition.
#ifdef __HIP__
#define __ANYWARP_FLOAT_ANYWHERE template <class = void> static __ANYWARP_ANYWHERE
#define __ANYWARP_FLOAT_DEVICE template <class = void> static __ANYWARP_DEVICE
#else
#define __ANYWARP_FLOAT_ANYWHERE static __ANYWARP_ANYWHERE
#define __ANYWARP_FLOAT_DEVICE static __ANYWARP_DEVICE
#endif

// Named here so that each of the two can be converted to the other.
struct __half;
#ifdef __HIP__
#define __ANYWARP_BFLOAT(suffix) __hip_bfloat16##suffix
#else
#define __ANYWARP_BFLOAT(suffix) __nv_bfloat16##suffix
#endif
struct __ANYWARP_BFLOAT();

namespace __anywarp {

enum class toward { zero, down, up };

// `x` if it fits a float, and otherwise its neighbour whose last bit is set. Rounding that to a
// narrower format, in any direction, gives what rounding `x` would.
__ANYWARP_ANYWHERE float to_odd(float x) { return x; }
__ANYWARP_ANYWHERE float to_odd(double x) {
  float nearest = (float)x;
  bool is_past = __builtin_fabs((double)nearest) > __builtin_fabs(x);
  bool is_inexact = (double)nearest != x;
  return __builtin_bit_cast(float, (__builtin_bit_cast(unsigned, nearest) - is_past) | is_inexact);
}
template <class _Int> __ANYWARP_ANYWHERE float to_odd(_Int x) {
  if (sizeof(_Int) < 4)
    return (float)x;
  __make_unsigned(decltype(+x)) size = x, one = 1;
  size = x < 0 ? -size : size;
  int dropped = 8 * sizeof(size) - __builtin_clzg(size | 0xffffff) - 24;
  auto low = (one << dropped) - 1;
  float kept = (float)((size | ((size & low) + low)) & ~low);
  return x < 0 ? -kept : kept;
}

// The bits of a 16-bit float.
template <class _Native> __ANYWARP_ANYWHERE unsigned short round_short(float x, toward direction) {
  _Native nearest = (_Native)x;
  float size = __builtin_fabsf(x), rounded = __builtin_fabsf((float)nearest);
  bool outward = direction == (__builtin_signbit(x) ? toward::down : toward::up);
  int step = outward ? rounded < size : -(rounded > size);
  return __builtin_bit_cast(unsigned short, nearest) + step;
}

// A cast saturates, and gives 0 for NaN. CUDA differs only for NaN in 64 bits.
template <class _Int> __ANYWARP_ANYWHERE _Int to_integer(float x) {
  return sizeof(_Int) == 8 && x != x ? (_Int)(1ull << 63) : (_Int)x;
}

} // namespace __anywarp
