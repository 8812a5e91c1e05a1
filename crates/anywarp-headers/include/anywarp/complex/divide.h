#pragma once

namespace __anywarp {
// (a + bi) / (c + di), by Smith's method: dividing through by the divisor's larger part keeps its
// square from overflowing.
template <class _Pair, class _Real>
__ANYWARP_ANYWHERE _Pair divide_complex(_Real a, _Real b, _Real c, _Real d) {
  bool swap = (c < 0 ? -c : c) < (d < 0 ? -d : d);
  _Real large = swap ? d : c, small = swap ? c : d, p = swap ? b : a, q = swap ? a : b;
  // With no smaller part, an infinity in one part of the dividend stays out of the other.
  if (small != 0) {
    _Real ratio = small / large, re = p + q * ratio;
    q -= p * ratio, p = re, large += small * ratio;
  }
  return {p / large, (swap ? -q : q) / large};
}
} // namespace __anywarp
