// The arithmetic of OpenCL C's built-ins, from which src/opencl builds each overload.
//
// `anywarp.opencl.NAME.T` is one lane of NAME, where T is the type of its first parameter's lanes.
// A `bool` result becomes OpenCL's 1 or -1. `NAME.TxN` works on whole vectors of N lanes.

#include "work_items.h"

#define BUILT_IN(result, name, T, parameters)                                                      \
  EXPORT(result, name##_##T, parameters, "anywarp.opencl." #name "." #T)

// Work-group copies.

template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));

GENERIC void copy(T *to, const T *from, u64 count, u64 to_stride, u64 from_stride) {
  u64 threads = block_dim(0) * block_dim(1) * block_dim(2);
  for (u64 i = local_linear_id(); i < count; i += threads)
    to[i * to_stride] = from[i * from_stride];
}
#define COPY(name, ...)                                                                            \
  BUILT_IN(void, copy, name, (__VA_ARGS__ * to, __VA_ARGS__ * from, u64 n, u64 a, u64 b)) {        \
    copy(to, from, n, a, b);                                                                       \
  }
#define COPIES(T)                                                                                  \
  COPY(T##x1, T)                                                                                   \
  COPY(T##x2, Vector<T, 2>)                                                                        \
  COPY(T##x4, Vector<T, 4>)                                                                        \
  COPY(T##x8, Vector<T, 8>)                                                                        \
  COPY(T##x16, Vector<T, 16>)
COPIES(u8)
COPIES(u16)
COPIES(u32)
COPIES(u64)

// Integers. U is T's unsigned twin, and Wide is T at twice the width.

using i128 = __int128;
using u128 = unsigned __int128;

template <class T> constexpr int width = 8 * sizeof(T);
template <class T> constexpr T lowest = T(-1) < 0 ? T(u64(1) << (width<T> - 1)) : 0;
template <class T> constexpr T highest = T(~lowest<T>);

// A field is cut off at the top of its type, and one of no bits is 0.
template <class U> INLINE U field_mask(u32 offset, u32 count) {
  U ones = select(count >= width<U>, highest<U>, U((U(1) << count % width<U>) - 1));
  return select(offset >= width<U>, U(0), U(ones << offset % width<U>));
}
template <class U> INLINE U field(U x, u32 offset, u32 count) {
  return U(x & field_mask<U>(offset, count)) >> offset % width<U>;
}
template <class U> INLINE U signed_field(U x, u32 offset, u32 count) {
  U sign = field_mask<U>(count - 1, 1);
  return (field(x, offset, count) ^ sign) - sign;
}

#define INTEGER(T, U, Wide)                                                                        \
  BUILT_IN(U, abs, T, (T x)) { return select(x > 0, U(x), U(-U(x))); }                             \
  BUILT_IN(U, abs_diff, T, (T x, T y)) { return U(at_least(x, y)) - U(at_most(x, y)); }            \
  BUILT_IN(T, add_sat, T, (T x, T y)) { return __builtin_elementwise_add_sat(x, y); }              \
  BUILT_IN(T, sub_sat, T, (T x, T y)) { return __builtin_elementwise_sub_sat(x, y); }              \
  BUILT_IN(T, hadd, T, (T x, T y)) { return (x & y) + ((x ^ y) >> 1); }                            \
  BUILT_IN(T, rhadd, T, (T x, T y)) { return (x | y) - ((x ^ y) >> 1); }                           \
  BUILT_IN(T, min, T, (T x, T y)) { return at_most(x, y); }                                        \
  BUILT_IN(T, max, T, (T x, T y)) { return at_least(x, y); }                                       \
  BUILT_IN(T, clamp, T, (T x, T low, T high)) { return clamp(x, low, high); }                      \
  BUILT_IN(T, clz, T, (T x)) { return __builtin_clzg(U(x), width<T>); }                            \
  BUILT_IN(T, ctz, T, (T x)) { return __builtin_ctzg(U(x), width<T>); }                            \
  BUILT_IN(T, popcount, T, (T x)) { return __builtin_popcountg(U(x)); }                            \
  BUILT_IN(T, rotate, T, (T x, T n)) { return __builtin_elementwise_fshl(x, x, n); }               \
  BUILT_IN(T, bit_reverse, T, (T x)) { return __builtin_elementwise_bitreverse(x); }               \
  BUILT_IN(T, bitfield_insert, T, (T x, T bits, u32 at, u32 n)) {                                  \
    return x ^ ((x ^ U(bits) << at % width<T>) & field_mask<U>(at, n));                            \
  }                                                                                                \
  BUILT_IN(U, bitfield_extract_unsigned, T, (U x, u32 at, u32 n)) { return field(x, at, n); }      \
  BUILT_IN(U, bitfield_extract_signed, T, (U x, u32 at, u32 n)) { return signed_field(x, at, n); } \
  BUILT_IN(T, mul_hi, T, (T x, T y)) { return Wide(x) * y >> width<T>; }                           \
  BUILT_IN(T, mad_hi, T, (T x, T y, T z)) { return U(mul_hi_##T(x, y)) + U(z); }
#define NARROW_INTEGER(T, U, Wide)                                                                 \
  INTEGER(T, U, Wide)                                                                              \
  BUILT_IN(T, mad_sat, T, (T x, T y, T z)) {                                                       \
    return clamp<Wide>(Wide(x) * y + z, lowest<T>, highest<T>);                                    \
  }                                                                                                \
  BUILT_IN(Wide, upsample, T, (T high, U low)) { return Wide(high) << width<T> | low; }
NARROW_INTEGER(i8, u8, i16)
NARROW_INTEGER(u8, u8, u16)
NARROW_INTEGER(i16, u16, i32)
NARROW_INTEGER(u16, u16, u32)
NARROW_INTEGER(i32, u32, i64)
NARROW_INTEGER(u32, u32, u64)
INTEGER(i64, u64, i128)
INTEGER(u64, u64, u128)

// By halves, since Metal has `mul_hi` but no 128-bit integers.
BUILT_IN(u64, mad_sat, u64, (u64 x, u64 y, u64 z)) {
  return select(mul_hi_u64(x, y) != 0, highest<u64>, add_sat_u64(x * y, z));
}
BUILT_IN(i64, mad_sat, i64, (i64 x, i64 y, i64 z)) {
  u64 low = u64(x) * u64(y) + u64(z);
  i64 high = mul_hi_i64(x, y) + (z >> 63) + (low < u64(z));
  return select(high == i64(low) >> 63, i64(low), (high >> 63) ^ highest<i64>);
}

// OpenCL leaves factors of more than 24 bits to the implementation; a GPU drops the other bits.
GENERIC u32 low_24(T x) { return T(u32(x) << 8) >> 8; }
#define INTEGER_24(T)                                                                              \
  BUILT_IN(T, mul24, T, (T x, T y)) { return low_24(x) * low_24(y); }                              \
  BUILT_IN(T, mad24, T, (T x, T y, T z)) { return low_24(x) * low_24(y) + z; }
INTEGER_24(i32)
INTEGER_24(u32)

// Floats. `half` borrows from `float` all but what depends on the format.

#define ANY_FLOAT(T, U)                                                                            \
  BUILT_IN(T, nan, U, (U)) { return not_a_number<T>; }                                             \
  BUILT_IN(T, fma, T, (T x, T y, T z)) { return __builtin_elementwise_fma(x, y, z); }              \
  BUILT_IN(T, nextafter, T, (T x, T y)) { return next_after(x, y); }                               \
  BUILT_IN(bool, isnormal, T, (T x)) { return abs(x) >= least_normal<T> && is_finite(x); }         \
  BUILT_IN(T, fract, T, (T x)) {                                                                   \
    T fraction = at_most(T(x - floor(x)), from_bits<T>(to_bits(T(1)) - 1));                        \
    return select(x == 0 || abs(x) == infinity<T>, copysign(T(0), x), fraction);                   \
  }
ANY_FLOAT(f16, u16)
ANY_FLOAT(f32, u32)
ANY_FLOAT(f64, u64)

GENERIC T fmin(T x, T y) { return __builtin_elementwise_minnum(x, y); }
GENERIC T fmax(T x, T y) { return __builtin_elementwise_maxnum(x, y); }

#define MATH(result, name, T, parameters, ...)                                                     \
  IMPORT(result, name, parameters, "math." #name "." #T)                                           \
  BUILT_IN(result, name, T, parameters) { return name(__VA_ARGS__); }
#define MATH1(name, T) MATH(T, name, T, (T x), x)
#define MATH2(name, T) MATH(T, name, T, (T x, T y), x, y)
#define MATH_N(name, T) MATH(T, name, T, (T x, i32 n), x, n)
#define UNARY(result, name, T, value)                                                              \
  BUILT_IN(result, name, T, (T x)) { return value; }
#define BINARY(result, name, T, value)                                                             \
  BUILT_IN(result, name, T, (T x, T y)) { return value; }

constexpr f64 pi = 3.14159265358979323846;

// clang-format off
#define WIDE_FLOAT(T)                                                                              \
  MATH1(acos, T) MATH1(acosh, T) MATH1(asin, T) MATH1(asinh, T) MATH1(atan, T) MATH2(atan2, T)     \
  MATH1(atanh, T) MATH1(cbrt, T) MATH1(cos, T) MATH1(cosh, T) MATH1(cospi, T) MATH1(erf, T)        \
  MATH1(erfc, T) MATH1(exp, T) MATH1(exp2, T) MATH1(exp10, T) MATH1(expm1, T) MATH2(fmod, T)       \
  MATH1(frexp, T) MATH2(hypot, T) MATH_N(ldexp, T) MATH1(lgamma, T) MATH1(log, T) MATH1(log2, T)   \
  MATH1(log10, T) MATH1(log1p, T) MATH1(logb, T) MATH2(pow, T) MATH_N(pown, T) MATH2(powr, T)      \
  MATH2(remainder, T) MATH_N(rootn, T) MATH1(rsqrt, T) MATH1(sin, T) MATH1(sinh, T)                \
  MATH1(sinpi, T) MATH1(tan, T) MATH1(tanh, T) MATH1(tanpi, T) MATH1(tgamma, T)                    \
  MATH(i32, ilogb, T, (T x), x) MATH(i32, frexp_exponent, T, (T x), x)                             \
  MATH(i32, lgamma_sign, T, (T x), x) MATH(i32, remquo_quotient, T, (T x, T y), x, y)              \
  IMPORT(T, norm4d, (T, T, T, T), "math.norm4d." #T)                                               \
  UNARY(T, acospi, T, acos(x) / T(pi))                                                             \
  UNARY(T, asinpi, T, asin(x) / T(pi))                                                             \
  UNARY(T, atanpi, T, atan(x) / T(pi))                                                             \
  BINARY(T, atan2pi, T, atan2(x, y) / T(pi))                                                       \
  UNARY(T, ceil, T, __builtin_elementwise_ceil(x))                                                 \
  UNARY(T, floor, T, floor(x))                                                                     \
  UNARY(T, rint, T, rint(x))                                                                       \
  UNARY(T, round, T, __builtin_elementwise_round(x))                                               \
  UNARY(T, trunc, T, trunc(x))                                                                     \
  UNARY(T, modf, T, copysign(select(abs(x) == infinity<T>, T(0), x - trunc(x)), x))                \
  UNARY(T, fabs, T, abs(x))                                                                        \
  UNARY(T, sqrt, T, sqrt(x))                                                                       \
  UNARY(T, recip, T, 1 / x)                                                                        \
  UNARY(T, degrees, T, x * T(180 / pi))                                                            \
  UNARY(T, radians, T, x * T(pi / 180))                                                            \
  UNARY(T, sign, T, select(x != x, T(0), select(x == 0, x, copysign(T(1), x))))                    \
  BINARY(T, divide, T, x / y)                                                                      \
  BINARY(T, copysign, T, copysign(x, y))                                                           \
  BINARY(T, fdim, T, select(x <= y, T(0), x - y))                                                  \
  BINARY(T, fmax, T, fmax(x, y))                                                                   \
  BINARY(T, fmin, T, fmin(x, y))                                                                   \
  BINARY(T, max, T, at_least(x, y))                                                                \
  BINARY(T, min, T, at_most(x, y))                                                                 \
  BINARY(T, maxmag, T, select(abs(x) > abs(y), x, select(abs(y) > abs(x), y, fmax(x, y))))         \
  BINARY(T, minmag, T, select(abs(x) < abs(y), x, select(abs(y) < abs(x), y, fmin(x, y))))         \
  BINARY(T, step, T, select(y < x, T(0), T(1)))                                                    \
  BUILT_IN(T, mad, T, (T x, T y, T z)) { return mad(x, y, z); }                                    \
  BUILT_IN(T, mix, T, (T x, T y, T a)) { return mad(y - x, a, x); }                                \
  BUILT_IN(T, clamp, T, (T x, T low, T high)) { return fmin(fmax(x, low), high); }                 \
  BUILT_IN(T, smoothstep, T, (T low, T high, T x)) {                                               \
    T t = clamp_##T((x - low) / (high - low), 0, 1);                                               \
    return t * t * mad(T(-2), t, T(3));                                                            \
  }                                                                                                \
  UNARY(bool, isfinite, T, is_finite(x))                                                           \
  UNARY(bool, isinf, T, abs(x) == infinity<T>)                                                     \
  UNARY(bool, isnan, T, x != x)                                                                    \
  UNARY(bool, signbit, T, has_sign(x))                                                             \
  BINARY(bool, isequal, T, x == y)                                                                 \
  BINARY(bool, isnotequal, T, x != y)                                                              \
  BINARY(bool, isgreater, T, x > y)                                                                \
  BINARY(bool, isgreaterequal, T, x >= y)                                                          \
  BINARY(bool, isless, T, x < y)                                                                   \
  BINARY(bool, islessequal, T, x <= y)                                                             \
  BINARY(bool, islessgreater, T, __builtin_islessgreater(x, y))                                    \
  BINARY(bool, isordered, T, !__builtin_isunordered(x, y))                                         \
  BINARY(bool, isunordered, T, __builtin_isunordered(x, y))
// clang-format on
WIDE_FLOAT(f32)
WIDE_FLOAT(f64)

// Geometry. V is T or a vector of N of them; missing lanes read as zero.

namespace {
template <class T, int N, class V> struct Geometry {
  static T lane(V x, int i) {
    if constexpr (N == 1)
      return i == 0 ? x : 0;
    else
      return i < N ? x[i] : 0;
  }
  static T dot(V x, V y) {
    T sum = lane(x, 0) * lane(y, 0);
    for (int i = 1; i < N; i++)
      sum = mad(lane(x, i), lane(y, i), sum);
    return sum;
  }
  // Whether a sum of squares has neither overflowed nor lost bits to underflow.
  static bool is_safe(T sum) {
    return sum >= least_normal<T> * Format<T>::implicit_bit && sum < infinity<T>;
  }
  static T length(V x) {
    T sum = dot(x, x);
    if (rarely(!is_safe(sum)))
      return norm4d(lane(x, 0), lane(x, 1), lane(x, 2), lane(x, 3));
    return sqrt(sum);
  }
  static V fast_normalize(V x) {
    T sum = dot(x, x);
    return x * select(sum == 0, T(1), rsqrt(sum));
  }
  static V normalize(V x) {
    if (rarely(!is_safe(dot(x, x)))) {
      T largest = 0;
      for (int i = 0; i < N; i++)
        largest = fmax(largest, abs(lane(x, i)));
      // Beside an infinity, which counts as 1, finite lanes count as 0.
      V infinite = copysign(V(1), x);
      x = abs(x) == V(infinity<T>) ? infinite : x / select(largest == 0, T(1), largest);
    }
    return fast_normalize(x);
  }
};
} // namespace

#define GEOMETRY(T, N, ...)                                                                        \
  using T##x##N = __VA_ARGS__;                                                                     \
  GEOMETRY_FUNCTIONS(T, T##x##N, (Geometry<T, N, T##x##N>()))
#define GEOMETRY_FUNCTIONS(T, V, geometry)                                                         \
  BINARY(T, dot, V, geometry.dot(x, y))                                                            \
  UNARY(T, length, V, geometry.length(x))                                                          \
  BINARY(T, distance, V, geometry.length(x - y))                                                   \
  UNARY(V, normalize, V, geometry.normalize(x))                                                    \
  UNARY(T, fast_length, V, sqrt(geometry.dot(x, x)))                                               \
  BINARY(T, fast_distance, V, sqrt(geometry.dot(x - y, x - y)))                                    \
  UNARY(V, fast_normalize, V, geometry.fast_normalize(x))
#define GEOMETRIES(T)                                                                              \
  GEOMETRY(T, 1, T)                                                                                \
  GEOMETRY(T, 2, Vector<T, 2>)                                                                     \
  GEOMETRY(T, 3, Vector<T, 3>)                                                                     \
  GEOMETRY(T, 4, Vector<T, 4>)                                                                     \
  BINARY(T##x3, cross, T##x3, (x.yzx * y.zxy - x.zxy * y.yzx))                                     \
  BUILT_IN(T##x4, cross, T##x4, (T##x4 x, T##x4 y)) {                                              \
    T##x3 product = cross_##T##x3(x.xyz, y.xyz);                                                   \
    return T##x4{product.x, product.y, product.z, 0};                                              \
  }
GEOMETRIES(f32)
GEOMETRIES(f64)
