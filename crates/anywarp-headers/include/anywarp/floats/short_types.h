// A 16-bit float and its pair. half.h and bfloat16.h each include this, having defined:
//
//   __AW_ONE, __AW_TWO          the two types' names
//   __AW_ONE_RAW, __AW_TWO_RAW  their raw forms
//   __AW_NATIVE, __AW_NATIVE2   the compiler's own types, in which all arithmetic is done
//   __AW_OTHER                  the other 16-bit float
//   __AW_CONVERSIONS            whether numbers convert to and from it implicitly
//   __AW_PAIR_CONVERSION        any further member of the pair

#define __AW_FROM(Type, native)                                                                    \
  __ANYWARP_ANYWHERE __AW_ONE(const Type x) : __x(__builtin_bit_cast(unsigned short, native)) {}
#define __AW_ASSIGN(Type)                                                                          \
  __ANYWARP_ANYWHERE __AW_ONE &operator=(const Type x) { return *this = __AW_ONE(x); }
#define __AW_TO(Type)                                                                              \
  __ANYWARP_ANYWHERE operator Type() const {                                                       \
    return __anywarp::to_integer<Type>((float)__native());                                         \
  }
// An integer that does not fit a float is far past a half's range, but not past a bfloat16's.
#define __AW_NEAREST(x)                                                                            \
  (__is_same(__AW_NATIVE, _Float16) ? (__AW_NATIVE)x : (__AW_NATIVE)__anywarp::to_odd(x))
#define __AW_INTEGER(Type) __AW_FROM(Type, __AW_NEAREST(x)) __AW_TO(Type)

struct __align__(2) __AW_ONE {
  // Tells the compiler to describe such a kernel parameter as a number.
  typedef __AW_NATIVE __anywarp_scalar;

  __AW_ONE() = default;
  __ANYWARP_ANYWHERE constexpr __AW_ONE(const __AW_ONE_RAW &raw) : __x(raw.x) {}
  template <class = void> __ANYWARP_ANYWHERE __AW_ONE &operator=(const __AW_ONE_RAW &raw) { return __x = raw.x, *this; }
  __ANYWARP_ANYWHERE volatile __AW_ONE &operator=(const __AW_ONE_RAW &raw) volatile {
    return __x = raw.x, *this;
  }
  __ANYWARP_ANYWHERE volatile __AW_ONE &operator=(const volatile __AW_ONE_RAW &raw) volatile {
    return __x = raw.x, *this;
  }
  __ANYWARP_ANYWHERE operator __AW_ONE_RAW() const { return __builtin_bit_cast(__AW_ONE_RAW, __x); }
  __ANYWARP_ANYWHERE operator __AW_ONE_RAW() const volatile {
    return __builtin_bit_cast(__AW_ONE_RAW, (unsigned short)+__x);
  }
  __ANYWARP_ANYWHERE __AW_NATIVE __native() const { return __builtin_bit_cast(__AW_NATIVE, __x); }

#if __AW_CONVERSIONS
  // bfloat16.h defines it.
  __ANYWARP_ANYWHERE explicit __AW_ONE(const __AW_OTHER x);
  __AW_FROM(float, (__AW_NATIVE)x)
  __AW_FROM(double, (__AW_NATIVE)x)
#ifdef __HIP__
  __AW_FROM(__AW_NATIVE, x)
  __AW_ASSIGN(__AW_NATIVE)
#endif
  __ANYWARP_ANYWHERE operator float() const { return (float)__native(); }
  __ANYWARP_ANYWHERE constexpr operator bool() const { return (__x & 0x7fff) != 0; }
  // clang-format off
  __AW_INTEGER(short) __AW_INTEGER(unsigned short) __AW_INTEGER(int) __AW_INTEGER(unsigned)
  __AW_INTEGER(long) __AW_INTEGER(unsigned long)
  __AW_INTEGER(long long) __AW_INTEGER(unsigned long long)
  __AW_TO(char) __AW_TO(signed char) __AW_TO(unsigned char)
  __AW_ASSIGN(float) __AW_ASSIGN(double) __AW_ASSIGN(short) __AW_ASSIGN(unsigned short)
  __AW_ASSIGN(int) __AW_ASSIGN(unsigned) __AW_ASSIGN(long) __AW_ASSIGN(unsigned long)
  __AW_ASSIGN(long long) __AW_ASSIGN(unsigned long long)
  // clang-format on
#endif

protected:
  unsigned short __x;
};

struct __align__(4) __AW_TWO {
  typedef __AW_NATIVE __anywarp_vector;
#ifdef __HIP__
  union {
    struct {
      __AW_ONE x, y;
    };
    __AW_NATIVE2 data;
  };
  __ANYWARP_ANYWHERE __AW_TWO(__AW_NATIVE2 both) : data(both) {}
#else
  __AW_ONE x, y;
#endif

  __AW_TWO() = default;
  __ANYWARP_ANYWHERE constexpr __AW_TWO(const __AW_ONE &a, const __AW_ONE &b) : x(a), y(b) {}
  __ANYWARP_ANYWHERE __AW_TWO(const __AW_TWO_RAW &raw) { *this = raw; }
  template <class = void> __ANYWARP_ANYWHERE __AW_TWO &operator=(const __AW_TWO_RAW &raw) {
    return *this = __builtin_bit_cast(__AW_TWO, raw);
  }
  __ANYWARP_ANYWHERE operator __AW_TWO_RAW() const {
    return __builtin_bit_cast(__AW_TWO_RAW, *this);
  }
  __ANYWARP_ANYWHERE __AW_NATIVE2 __native() const {
    return __builtin_bit_cast(__AW_NATIVE2, *this);
  }
  __AW_PAIR_CONVERSION
};

#undef __AW_ASSIGN
#undef __AW_FROM
#undef __AW_INTEGER
#undef __AW_TO
