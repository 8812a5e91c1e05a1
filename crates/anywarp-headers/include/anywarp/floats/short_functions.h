// The functions and operators of a 16-bit float and its pair. It follows short_types.h, undefines
// that file's parameters, and has these as well:
//
//   __AW_NAME(before, after)    a function's name, with `half` or `bfloat16` in the middle
//   __AW_FMA_ARCH               the first __CUDA_ARCH__ that has its fused multiply-add
//   __AW_MATH_ARCH              the same for its logarithms, sines and powers of e and 10
//   __AW_OPERATORS, __AW_PAIR_OPERATORS    whether to define them

#define __AW_ANY __ANYWARP_FLOAT_ANYWHERE
#define __AW_DEVICE __ANYWARP_FLOAT_DEVICE
#define __AW_MAKE(native) __builtin_bit_cast(__AW_ONE, (__AW_NATIVE)(native))
#define __AW_MAKE2(native) __builtin_bit_cast(__AW_TWO, native)
#define __AW_FLOAT(x) ((float)(x).__native())

// Conversions.

#define __AW_DIRECTED(Type, name, direction)                                                       \
  __AW_ANY __AW_ONE name(const Type x) {                                                           \
    return __builtin_bit_cast(__AW_ONE, __anywarp::round_short<__AW_NATIVE>(                       \
                                            __anywarp::to_odd(x), __anywarp::toward::direction));  \
  }
#define __AW_FROM(Type, prefix, nearest)                                                           \
  __AW_ANY __AW_ONE __AW_NAME(prefix, _rn)(const Type x) { return __AW_MAKE(nearest); }            \
  __AW_DIRECTED(Type, __AW_NAME(prefix, _rz), zero)                                                \
  __AW_DIRECTED(Type, __AW_NAME(prefix, _rd), down)                                                \
  __AW_DIRECTED(Type, __AW_NAME(prefix, _ru), up)
#define __AW_TO(Type, suffix, round)                                                               \
  __AW_ANY Type __AW_NAME(__, suffix)(const __AW_ONE x) {                                          \
    return __anywarp::to_integer<Type>(round(__AW_FLOAT(x)));                                      \
  }
#define __AW_INTEGER(Type, name)                                                                   \
  __AW_FROM(Type, __##name##2, __AW_NEAREST(x))                                                    \
  __AW_TO(Type, 2##name##_rn, __builtin_rintf)                                                     \
  __AW_TO(Type, 2##name##_rz, )                                                                    \
  __AW_TO(Type, 2##name##_rd, __builtin_floorf)                                                    \
  __AW_TO(Type, 2##name##_ru, __builtin_ceilf)

// clang-format off
__AW_FROM(float, __float2, x)
__AW_INTEGER(short, short) __AW_INTEGER(unsigned short, ushort)
__AW_INTEGER(int, int) __AW_INTEGER(unsigned, uint)
__AW_INTEGER(long long, ll) __AW_INTEGER(unsigned long long, ull)
__AW_TO(signed char, 2char_rz, ) __AW_TO(unsigned char, 2uchar_rz, )
// clang-format on

__AW_ANY __AW_ONE __AW_NAME(__float2, )(const float x) { return __AW_MAKE(x); }
__AW_ANY __AW_ONE __AW_NAME(__double2, )(const double x) { return __AW_MAKE(x); }
__AW_ANY float __AW_NAME(__, 2float)(const __AW_ONE x) { return __AW_FLOAT(x); }
__AW_ANY float __low2float(const __AW_TWO a) { return __AW_FLOAT(a.x); }
__AW_ANY float __high2float(const __AW_TWO a) { return __AW_FLOAT(a.y); }
__AW_ANY float2 __AW_NAME(__, 22float2)(const __AW_TWO a) {
  return {__AW_FLOAT(a.x), __AW_FLOAT(a.y)};
}
__AW_ANY __AW_TWO __AW_NAME(__floats2, 2_rn)(const float a, const float b) {
  return __AW_MAKE2((__AW_NATIVE2{(__AW_NATIVE)a, (__AW_NATIVE)b}));
}
__AW_ANY __AW_TWO __AW_NAME(__float2, 2_rn)(const float a) {
  return __AW_NAME(__floats2, 2_rn)(a, a);
}
__AW_ANY __AW_TWO __AW_NAME(__float22, 2_rn)(const float2 a) {
  return __AW_NAME(__floats2, 2_rn)(a.x, a.y);
}

#define __AW_BITS(Type, name)                                                                      \
  __AW_ANY Type __AW_NAME(__, _as_##name)(const __AW_ONE x) { return __builtin_bit_cast(Type, x); }\
  __AW_ANY __AW_ONE __AW_NAME(__##name##_as_, )(const Type x) {                                    \
    return __builtin_bit_cast(__AW_ONE, x);                                                        \
  }
__AW_BITS(short, short)
__AW_BITS(unsigned short, ushort)

// Halves of pairs.

__AW_ANY __AW_TWO __AW_NAME(make_, 2)(const __AW_ONE a, const __AW_ONE b) { return {a, b}; }
__AW_ANY __AW_TWO __AW_NAME(__halves2, 2)(const __AW_ONE a, const __AW_ONE b) { return {a, b}; }
__AW_ANY __AW_ONE __AW_NAME(__low2, )(const __AW_TWO a) { return a.x; }
__AW_ANY __AW_ONE __AW_NAME(__high2, )(const __AW_TWO a) { return a.y; }
__AW_ANY __AW_TWO __AW_NAME(__low2, 2)(const __AW_TWO a) { return {a.x, a.x}; }
__AW_ANY __AW_TWO __AW_NAME(__high2, 2)(const __AW_TWO a) { return {a.y, a.y}; }
__AW_ANY __AW_TWO __AW_NAME(__lows2, 2)(const __AW_TWO a, const __AW_TWO b) { return {a.x, b.x}; }
__AW_ANY __AW_TWO __AW_NAME(__highs2, 2)(const __AW_TWO a, const __AW_TWO b) { return {a.y, b.y}; }
__AW_ANY __AW_TWO __lowhigh2highlow(const __AW_TWO a) { return {a.y, a.x}; }

// Arithmetic. Each function rounds its own result, so the _rn forms are the same as the plain ones.
// `value` is in terms of x, y and z, which have the compiler's own type.

#define __AW_OF_ONE(kind, Type, name, value)                                                       \
  kind Type name(const Type a) {                                                                   \
    auto x = a.__native();                                                                         \
    return __builtin_bit_cast(Type, (decltype(x))(value));                                         \
  }
#define __AW_OF_TWO(kind, Type, name, value)                                                       \
  kind Type name(const Type a, const Type b) {                                                     \
    auto x = a.__native(), y = b.__native();                                                       \
    return __builtin_bit_cast(Type, (decltype(x))(value));                                         \
  }
#define __AW_OF_THREE(kind, Type, name, value)                                                     \
  kind Type name(const Type a, const Type b, const Type c) {                                       \
    auto x = a.__native(), y = b.__native(), z = c.__native();                                     \
    return __builtin_bit_cast(Type, (decltype(x))(value));                                         \
  }
#define __AW_BOTH(define, kind, name, suffix, value)                                               \
  define(kind, __AW_ONE, name##suffix, value) define(kind, __AW_TWO, name##2##suffix, value)
#define __AW_CONSTANT(number) ((decltype(x))(__AW_NATIVE)number)
// NaN gives 0.
#define __AW_SATURATE(value)                                                                       \
  __builtin_elementwise_minimumnum(                                                                \
      __builtin_elementwise_maximumnum((decltype(x))(value), __AW_CONSTANT(0)), __AW_CONSTANT(1))
#define __AW_ARITHMETIC(name, op)                                                                  \
  __AW_BOTH(__AW_OF_TWO, __AW_ANY, name, , x op y)                                                 \
  __AW_BOTH(__AW_OF_TWO, __AW_ANY, name, _rn, x op y)                                              \
  __AW_BOTH(__AW_OF_TWO, __AW_ANY, name, _sat, __AW_SATURATE(x op y))

__AW_ARITHMETIC(__hadd, +)
__AW_ARITHMETIC(__hsub, -)
__AW_ARITHMETIC(__hmul, *)
__AW_OF_TWO(__AW_ANY, __AW_ONE, __hdiv, x / y)
__AW_OF_TWO(__AW_ANY, __AW_TWO, __h2div, x / y)
__AW_BOTH(__AW_OF_ONE, __AW_ANY, __hneg, , -x)
__AW_BOTH(__AW_OF_ONE, __AW_ANY, __habs, , __builtin_elementwise_abs(x))
__AW_BOTH(__AW_OF_TWO, __AW_ANY, __hmax, , __builtin_elementwise_maximumnum(x, y))
__AW_BOTH(__AW_OF_TWO, __AW_ANY, __hmin, , __builtin_elementwise_minimumnum(x, y))
__AW_BOTH(__AW_OF_TWO, __AW_ANY, __hmax, _nan, __builtin_elementwise_maximum(x, y))
__AW_BOTH(__AW_OF_TWO, __AW_ANY, __hmin, _nan, __builtin_elementwise_minimum(x, y))

#if __ANYWARP_SINCE(__AW_FMA_ARCH)
__AW_BOTH(__AW_OF_THREE, __AW_DEVICE, __hfma, , __builtin_elementwise_fma(x, y, z))
__AW_BOTH(__AW_OF_THREE, __AW_DEVICE, __hfma, _sat,
          __AW_SATURATE(__builtin_elementwise_fma(x, y, z)))
__AW_BOTH(__AW_OF_THREE, __AW_DEVICE, __hfma, _relu,
          __builtin_elementwise_maximum(__builtin_elementwise_fma(x, y, z), __AW_CONSTANT(0)))
// a * b + c, for complex numbers.
__AW_DEVICE __AW_TWO __hcmadd(const __AW_TWO a, const __AW_TWO b, const __AW_TWO c) {
  return __hfma2(__AW_TWO(__hneg(a.y), a.y), __AW_TWO(b.y, b.x), __hfma2(__AW_TWO(a.x, a.x), b, c));
}
#endif

// Comparisons. Those that end in `u` hold if either side is NaN.

#define __AW_COMPARISON(name, test)                                                                \
  __AW_ANY bool __h##name(const __AW_ONE a, const __AW_ONE b) {                                    \
    __AW_NATIVE x = a.__native(), y = b.__native();                                                \
    return test;                                                                                   \
  }                                                                                                \
  __AW_ANY unsigned __h##name##2_mask(const __AW_TWO a, const __AW_TWO b) {                        \
    return (__h##name(a.x, b.x) ? 0xffff : 0) | (__h##name(a.y, b.y) ? 0xffff0000 : 0);            \
  }                                                                                                \
  __AW_ANY __AW_TWO __h##name##2(const __AW_TWO a, const __AW_TWO b) {                             \
    return __AW_ONES_WHERE(__h##name##2_mask(a, b));                                               \
  }                                                                                                \
  __AW_ANY bool __hb##name##2(const __AW_TWO a, const __AW_TWO b) {                                \
    return __h##name##2_mask(a, b) == ~0u;                                                         \
  }
#define __AW_ONES_WHERE(mask)                                                                      \
  __AW_MAKE2((mask) & __builtin_bit_cast(unsigned short, (__AW_NATIVE)1) * 0x10001u)

// clang-format off
__AW_COMPARISON(eq, x == y) __AW_COMPARISON(neu, x != y)
__AW_COMPARISON(lt, x < y) __AW_COMPARISON(geu, !(x < y))
__AW_COMPARISON(le, x <= y) __AW_COMPARISON(gtu, !(x <= y))
__AW_COMPARISON(gt, x > y) __AW_COMPARISON(leu, !(x > y))
__AW_COMPARISON(ge, x >= y) __AW_COMPARISON(ltu, !(x >= y))
__AW_COMPARISON(ne, (x < y) | (x > y)) __AW_COMPARISON(equ, !((x < y) | (x > y)))
// clang-format on

__AW_ANY bool __hisnan(const __AW_ONE a) { return __hneu(a, a); }
__AW_ANY __AW_TWO __hisnan2(const __AW_TWO a) { return __hneu2(a, a); }
__AW_ANY int __hisinf(const __AW_ONE a) {
  int sign = (__AW_FLOAT(a) == __builtin_inff()) - (__AW_FLOAT(a) == -__builtin_inff());
#ifdef __HIP__
  // For a half, HIP's result is a truth value.
  if (__is_same(__AW_NATIVE, _Float16))
    return sign != 0;
#endif
  return sign;
}

// Math: the float function's result, rounded.

#define __AW_MATH(name, value)                                                                     \
  __AW_DEVICE __AW_ONE h##name(const __AW_ONE a) {                                                 \
    float x = __AW_FLOAT(a);                                                                       \
    return __AW_MAKE(value);                                                                       \
  }                                                                                                \
  __AW_DEVICE __AW_TWO h2##name(const __AW_TWO a) { return {h##name(a.x), h##name(a.y)}; }

// clang-format off
__AW_MATH(trunc, __builtin_truncf(x)) __AW_MATH(rint, __builtin_rintf(x))
__AW_MATH(floor, __builtin_floorf(x)) __AW_MATH(ceil, __builtin_ceilf(x))
__AW_MATH(sqrt, __builtin_sqrtf(x)) __AW_MATH(rsqrt, rsqrtf(x)) __AW_MATH(rcp, 1 / x)
__AW_MATH(exp2, exp2f(x)) __AW_MATH(tanh, tanhf(x)) __AW_MATH(tanh_approx, __tanhf(x))
#if __ANYWARP_SINCE(__AW_MATH_ARCH)
__AW_MATH(exp, expf(x)) __AW_MATH(exp10, exp10f(x)) __AW_MATH(sin, sinf(x)) __AW_MATH(cos, cosf(x))
__AW_MATH(log, logf(x)) __AW_MATH(log2, log2f(x)) __AW_MATH(log10, log10f(x))
#endif
// clang-format on

// Shuffles. The prelude derives those without `_sync`, and its `__ldg` and kin take any type.

#define __AW_SHUFFLE(Type, Bits, name, Lane)                                                       \
  __AW_DEVICE Type name(const decltype(__activemask()) mask, const Type a, const Lane lane,        \
                        const int width = 32) {                                                    \
    unsigned bits = __builtin_bit_cast(Bits, a);                                                   \
    return __builtin_bit_cast(Type, (Bits)name(mask, bits, lane, width));                          \
  }
#define __AW_SHUFFLES(name, Lane)                                                                  \
  __AW_SHUFFLE(__AW_ONE, unsigned short, name, Lane) __AW_SHUFFLE(__AW_TWO, unsigned, name, Lane)
__AW_SHUFFLES(__shfl_sync, int)
__AW_SHUFFLES(__shfl_xor_sync, int)
__AW_SHUFFLES(__shfl_up_sync, unsigned)
__AW_SHUFFLES(__shfl_down_sync, unsigned)

// Atomics. Each half of a pair is updated atomically, and the pair as a whole need not be.

namespace __anywarp {
__AW_DEVICE __AW_ONE add_atomically(__AW_ONE *address, __AW_ONE a) {
  return __AW_MAKE(__scoped_atomic_fetch_add((__AW_NATIVE *)address, a.__native(),
                                             __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE));
}
} // namespace __anywarp
#if __ANYWARP_SINCE(700)
__AW_DEVICE __AW_ONE atomicAdd(__AW_ONE *const address, const __AW_ONE a) {
  return __anywarp::add_atomically(address, a);
}
#endif
__AW_DEVICE __AW_TWO atomicAdd(__AW_TWO *const address, const __AW_TWO a) {
  return {__anywarp::add_atomically(&address->x, a.x), __anywarp::add_atomically(&address->y, a.y)};
}

#ifdef __HIP__
__AW_DEVICE __AW_ONE unsafeAtomicAdd(__AW_ONE *address, __AW_ONE a) {
  return atomicAdd(address, a);
}
__AW_DEVICE __AW_TWO unsafeAtomicAdd(__AW_TWO *address, __AW_TWO a) {
  return atomicAdd(address, a);
}
__AW_ANY __AW_TWO __hisinf2(__AW_TWO a) {
  return __AW_ONES_WHERE((__hisinf(a.x) ? 0xffff : 0) | (__hisinf(a.y) ? 0xffff0000 : 0));
}
#endif

// Operators.

#define __AW_BINARY(Type, op, function)                                                            \
  __ANYWARP_ANYWHERE Type operator op(const Type &a, const Type &b) { return function(a, b); }     \
  __ANYWARP_ANYWHERE Type &operator op##=(Type &a, const Type &b) { return a = function(a, b); }
#define __AW_STEP(Type, op, function)                                                              \
  __ANYWARP_ANYWHERE Type &operator op(Type &a) {                                                  \
    return a = function(a, __builtin_bit_cast(Type, (decltype(a.__native()))(__AW_NATIVE)1));      \
  }                                                                                                \
  __ANYWARP_ANYWHERE Type operator op(Type &a, const int) {                                        \
    Type old = a;                                                                                  \
    return op a, old;                                                                              \
  }
#define __AW_TEST(Type, op, test)                                                                  \
  __ANYWARP_ANYWHERE bool operator op(const Type &a, const Type &b) { return test(a, b); }
// clang-format off
#define __AW_OPERATORS_OF(Type, both, two)                                                         \
  __AW_BINARY(Type, +, __hadd##two) __AW_BINARY(Type, -, __hsub##two)                              \
  __AW_BINARY(Type, *, __hmul##two) __AW_BINARY(Type, /, __h##two##div)                            \
  __AW_STEP(Type, ++, __hadd##two) __AW_STEP(Type, --, __hsub##two)                                \
  __ANYWARP_ANYWHERE Type operator+(const Type &a) { return a; }                                   \
  __ANYWARP_ANYWHERE Type operator-(const Type &a) { return __hneg##two(a); }                      \
  __AW_TEST(Type, <, __h##both##lt##two) __AW_TEST(Type, <=, __h##both##le##two)                   \
  __AW_TEST(Type, >, __h##both##gt##two) __AW_TEST(Type, >=, __h##both##ge##two)                   \
  __AW_TEST(Type, ==, __h##both##eq##two)
// clang-format on

#if __AW_OPERATORS
__AW_OPERATORS_OF(__AW_ONE, , )
__AW_TEST(__AW_ONE, !=, __hneu)
#endif
#if __AW_PAIR_OPERATORS
__AW_OPERATORS_OF(__AW_TWO, b, 2)
// Pairs are unequal if either half is in HIP, and only if both are in CUDA.
#ifdef __HIP__
__AW_TEST(__AW_TWO, !=, !__hbeq2)
#else
__AW_TEST(__AW_TWO, !=, __hbneu2)
#endif
#endif

#undef __AW_ANY
#undef __AW_ARITHMETIC
#undef __AW_BINARY
#undef __AW_BITS
#undef __AW_BOTH
#undef __AW_COMPARISON
#undef __AW_CONSTANT
#undef __AW_CONVERSIONS
#undef __AW_DEVICE
#undef __AW_DIRECTED
#undef __AW_FLOAT
#undef __AW_FMA_ARCH
#undef __AW_FROM
#undef __AW_INTEGER
#undef __AW_MAKE
#undef __AW_MAKE2
#undef __AW_MATH
#undef __AW_MATH_ARCH
#undef __AW_NAME
#undef __AW_NATIVE
#undef __AW_NATIVE2
#undef __AW_NEAREST
#undef __AW_OF_ONE
#undef __AW_OF_THREE
#undef __AW_OF_TWO
#undef __AW_ONE
#undef __AW_ONES_WHERE
#undef __AW_ONE_RAW
#undef __AW_OPERATORS
#undef __AW_OPERATORS_OF
#undef __AW_OTHER
#undef __AW_PAIR_CONVERSION
#undef __AW_PAIR_OPERATORS
#undef __AW_SATURATE
#undef __AW_SHUFFLE
#undef __AW_SHUFFLES
#undef __AW_STEP
#undef __AW_TEST
#undef __AW_TO
#undef __AW_TWO
#undef __AW_TWO_RAW
