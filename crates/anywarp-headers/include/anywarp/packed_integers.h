// CUDA's operations on the bytes and halves of a 32-bit word; see docs/math.md.
//
// All are templates, so that a program's own function is preferred: HIP and old GPUs lack some.
#pragma once

#define __AW_INLINE static __host__ __device__ __forceinline__
#define __AW_FUNCTION template <class = void> __AW_INLINE

namespace __anywarp {
// Fields of `Bits` bits, computed all at once with the operations of the whole word.
template <int Bits> struct fields {
  typedef unsigned word;
  enum : word { ones = (1u << Bits) - 1, lowest = ~0u / ones, highest = lowest << (Bits - 1) };

  // A flag is the highest bit of its field.
  __AW_INLINE word flag_as_one(word flags) { return (flags & highest) >> (Bits - 1); }
  __AW_INLINE word flag_as_mask(word flags) { return ((flags & highest) << 1) - flag_as_one(flags); }
  __AW_INLINE word choose(word flags, word yes, word no) {
    return no ^ ((yes ^ no) & flag_as_mask(flags));
  }
  // Maps the order of signed fields to that of unsigned ones, and back.
  __AW_INLINE word biased(word a) { return a ^ highest; }

  __AW_INLINE word add(word a, word b) {
    return ((a & ~highest) + (b & ~highest)) ^ ((a ^ b) & highest);
  }
  __AW_INLINE word sub(word a, word b) {
    return ((a | highest) - (b & ~highest)) ^ ((a ^ ~b) & highest);
  }
  __AW_INLINE word mean_down(word a, word b) { return (a & b) + (((a ^ b) & ~lowest) >> 1); }
  __AW_INLINE word mean_up(word a, word b) { return (a | b) - (((a ^ b) & ~lowest) >> 1); }
  __AW_INLINE word mean_away_from_zero(word a, word b) {
    word down = mean_down(biased(a), biased(b));
    return biased(down + (flag_as_one(down) & (a ^ b)));
  }
  __AW_INLINE word above(word a, word b) { return mean_down(a, ~b); }
  __AW_INLINE word greater(word a, word b) { return above(biased(a), biased(b)); }
  __AW_INLINE word differs(word a, word b) { return above(a ^ b, 0); }

  __AW_INLINE word limit_with_sign(word a) { return ~highest + flag_as_one(a); }
  __AW_INLINE word add_signed(word a, word b) {
    return choose(~(a ^ b) & (a ^ add(a, b)), limit_with_sign(a), add(a, b));
  }
  __AW_INLINE word sub_signed(word a, word b) {
    return choose((a ^ b) & (a ^ sub(a, b)), limit_with_sign(a), sub(a, b));
  }
  __AW_INLINE word distance(word a, word b) {
    return choose(above(a, b), a, b) - choose(above(a, b), b, a);
  }
  __AW_INLINE word total(word a) {
    word halves = Bits == 8 ? (a & 0x00ff00ff) + (a >> 8 & 0x00ff00ff) : a;
    return (halves & 0xffff) + (halves >> 16);
  }
};

// NVIDIA's GPUs have instructions for these three on halves, which LLVM finds in vectors.
typedef short signed_halves __attribute__((ext_vector_type(2)));
typedef unsigned short unsigned_halves __attribute__((ext_vector_type(2)));
template <int Bits> __AW_INLINE unsigned add_fields(unsigned a, unsigned b) {
  if (Bits == 16 && __anywarp_target_is(__ANYWARP_NVIDIA, 0))
    return __builtin_bit_cast(unsigned, __builtin_bit_cast(unsigned_halves, a) +
                                            __builtin_bit_cast(unsigned_halves, b));
  return fields<Bits>::add(a, b);
}
#define __AW_EXTREME(T, name)                                                                      \
  __builtin_bit_cast(unsigned, name(__builtin_bit_cast(T, a), __builtin_bit_cast(T, b)))
template <int Bits, bool Signed, bool Larger>
__AW_INLINE unsigned extreme_fields(unsigned a, unsigned b) {
  typedef fields<Bits> F;
  if (Bits == 16 && __anywarp_target_is(__ANYWARP_NVIDIA, 0)) {
    if (Signed)
      return Larger ? __AW_EXTREME(signed_halves, __builtin_elementwise_max)
                    : __AW_EXTREME(signed_halves, __builtin_elementwise_min);
    return Larger ? __AW_EXTREME(unsigned_halves, __builtin_elementwise_max)
                  : __AW_EXTREME(unsigned_halves, __builtin_elementwise_min);
  }
  unsigned flags = Signed ? F::greater(a, b) : F::above(a, b);
  return F::choose(Larger ? flags : ~flags, a, b);
}
} // namespace __anywarp
#undef __AW_EXTREME

#define __AW_FIELDS(name, bits, parameters, ...)                                                   \
  __AW_FUNCTION unsigned name parameters {                                                         \
    enum { Bits = bits };                                                                          \
    typedef __anywarp::fields<Bits> F;                                                             \
    return __VA_ARGS__;                                                                            \
  }
#define __AW_PACKED1(name, ...)                                                                    \
  __AW_FIELDS(name##2, 16, (unsigned a), __VA_ARGS__)                                              \
  __AW_FIELDS(name##4, 8, (unsigned a), __VA_ARGS__)
#define __AW_PACKED2(name, ...)                                                                    \
  __AW_FIELDS(name##2, 16, (unsigned a, unsigned b), __VA_ARGS__)                                  \
  __AW_FIELDS(name##4, 8, (unsigned a, unsigned b), __VA_ARGS__)
#define __AW_COMPARE(name, flags)                                                                  \
  __AW_PACKED2(__vcmp##name, F::flag_as_mask(flags))                                               \
  __AW_PACKED2(__vset##name, F::flag_as_one(flags))

__AW_PACKED2(__vadd, __anywarp::add_fields<Bits>(a, b))
__AW_PACKED2(__vaddss, F::add_signed(a, b))
__AW_PACKED2(__vaddus, F::add(a, b) | F::flag_as_mask(F::mean_down(a, b)))
__AW_PACKED2(__vsub, F::sub(a, b))
__AW_PACKED2(__vsubss, F::sub_signed(a, b))
__AW_PACKED2(__vsubus, F::sub(a, b) & F::flag_as_mask(F::above(a, b)))
__AW_PACKED1(__vneg, F::sub(0, a))
__AW_PACKED1(__vnegss, F::sub_signed(0, a))
__AW_PACKED1(__vabs, F::choose(a, F::sub(0, a), a))
__AW_PACKED1(__vabsss, F::choose(a, F::sub_signed(0, a), a))
__AW_PACKED2(__vavgs, F::mean_away_from_zero(a, b))
__AW_PACKED2(__vavgu, F::mean_up(a, b))
__AW_PACKED2(__vhaddu, F::mean_down(a, b))
__AW_PACKED2(__vmaxs, __anywarp::extreme_fields<Bits, true, true>(a, b))
__AW_PACKED2(__vmaxu, __anywarp::extreme_fields<Bits, false, true>(a, b))
__AW_PACKED2(__vmins, __anywarp::extreme_fields<Bits, true, false>(a, b))
__AW_PACKED2(__vminu, __anywarp::extreme_fields<Bits, false, false>(a, b))
__AW_PACKED2(__vabsdiffs, F::distance(F::biased(a), F::biased(b)))
__AW_PACKED2(__vabsdiffu, F::distance(a, b))
__AW_PACKED2(__vsads, F::total(F::distance(F::biased(a), F::biased(b))))
__AW_PACKED2(__vsadu, F::total(F::distance(a, b)))
__AW_COMPARE(eq, ~F::differs(a, b))
__AW_COMPARE(ne, F::differs(a, b))
__AW_COMPARE(gts, F::greater(a, b))
__AW_COMPARE(gtu, F::above(a, b))
__AW_COMPARE(lts, F::greater(b, a))
__AW_COMPARE(ltu, F::above(b, a))
__AW_COMPARE(ges, ~F::greater(b, a))
__AW_COMPARE(geu, ~F::above(b, a))
__AW_COMPARE(les, ~F::greater(a, b))
__AW_COMPARE(leu, ~F::above(a, b))

// The DPX functions. `of` gives the minimum or maximum of two words, and `plus` their sum.
#define __AW_DPX(T, kind, type, of, plus)                                                          \
  __AW_FUNCTION T __vi##kind##3_##type(T a, T b, T c) { return of(of(a, b), c); }                  \
  __AW_FUNCTION T __viadd##kind##_##type(T a, T b, T c) { return of(plus(a, b), c); }
#define __AW_DPX_RELU(T, kind, type, of, larger)                                                   \
  __AW_FUNCTION T __vi##kind##_##type##_relu(T a, T b) { return larger(of(a, b), 0); }             \
  __AW_FUNCTION T __vi##kind##3_##type##_relu(T a, T b, T c) {                                     \
    return larger(__vi##kind##3_##type(a, b, c), 0);                                               \
  }                                                                                                \
  __AW_FUNCTION T __viadd##kind##_##type##_relu(T a, T b, T c) {                                   \
    return larger(__viadd##kind##_##type(a, b, c), 0);                                             \
  }
#define __AW_DPX_WORD(T, kind, type, test)                                                         \
  __AW_DPX(T, kind, type, __builtin_elementwise_##kind, __AW_WRAPPING_##T)                         \
  __AW_FUNCTION T __vib##kind##_##type(T a, T b, bool *is_first) {                                 \
    return *is_first = a test b, a test b ? a : b;                                                 \
  }
#define __AW_DPX_HALVES(kind, sign)                                                                \
  __AW_DPX(unsigned, kind, sign##16x2, __v##kind##sign##2, __vadd2)                                \
  __AW_FUNCTION unsigned __vib##kind##_##sign##16x2(unsigned a, unsigned b, bool *high_is_first,   \
                                                    bool *low_is_first) {                          \
    unsigned result = __v##kind##sign##2(a, b);                                                    \
    *high_is_first = (result ^ a) >> 16 == 0, *low_is_first = (result ^ a) << 16 == 0;             \
    return result;                                                                                 \
  }
#define __AW_WRAPPING_unsigned(a, b) (a + b)
#define __AW_WRAPPING_int(a, b) (int)((unsigned)a + b)
__AW_DPX_WORD(int, max, s32, >=)
__AW_DPX_WORD(int, min, s32, <=)
__AW_DPX_WORD(unsigned, max, u32, >=)
__AW_DPX_WORD(unsigned, min, u32, <=)
__AW_DPX_HALVES(max, s)
__AW_DPX_HALVES(min, s)
__AW_DPX_HALVES(max, u)
__AW_DPX_HALVES(min, u)
__AW_DPX_RELU(int, max, s32, __builtin_elementwise_max, __builtin_elementwise_max)
__AW_DPX_RELU(int, min, s32, __builtin_elementwise_min, __builtin_elementwise_max)
__AW_DPX_RELU(unsigned, max, s16x2, __vmaxs2, __vmaxs2)
__AW_DPX_RELU(unsigned, min, s16x2, __vmins2, __vmaxs2)

// The importer gives these intrinsics their meaning on other targets.
namespace __anywarp {
#define __AW_DOT(T, sign)                                                                          \
  __host__ __device__ __attribute__((const)) T dp4a(T, T, T) __asm__(                              \
      "llvm.nvvm.idp4a." #sign "." #sign);                                                         \
  __host__ __device__ __attribute__((const)) T idp2a(T, T, bool is_high, T) __asm__(               \
      "llvm.nvvm.idp2a." #sign "." #sign);
__AW_DOT(int, s)
__AW_DOT(unsigned, u)
} // namespace __anywarp
#define __AW_DOT_PRODUCT(name, T, A, B, ...)                                                       \
  __AW_FUNCTION T name(T a, T b, T c) { return __VA_ARGS__; }                                      \
  __AW_FUNCTION T name(A a, B b, T c) {                                                            \
    return name(__builtin_bit_cast(T, a), __builtin_bit_cast(T, b), c);                            \
  }
__AW_DOT_PRODUCT(__dp4a, int, char4, char4, __anywarp::dp4a(a, b, c))
__AW_DOT_PRODUCT(__dp4a, unsigned, uchar4, uchar4, __anywarp::dp4a(a, b, c))
__AW_DOT_PRODUCT(__dp2a_lo, int, short2, char4, __anywarp::idp2a(a, b, false, c))
__AW_DOT_PRODUCT(__dp2a_lo, unsigned, ushort2, uchar4, __anywarp::idp2a(a, b, false, c))
__AW_DOT_PRODUCT(__dp2a_hi, int, short2, char4, __anywarp::idp2a(a, b, true, c))
__AW_DOT_PRODUCT(__dp2a_hi, unsigned, ushort2, uchar4, __anywarp::idp2a(a, b, true, c))

#undef __AW_COMPARE
#undef __AW_DOT
#undef __AW_DOT_PRODUCT
#undef __AW_DPX
#undef __AW_DPX_HALVES
#undef __AW_DPX_RELU
#undef __AW_DPX_WORD
#undef __AW_FIELDS
#undef __AW_FUNCTION
#undef __AW_INLINE
#undef __AW_PACKED1
#undef __AW_PACKED2
#undef __AW_WRAPPING_int
#undef __AW_WRAPPING_unsigned
