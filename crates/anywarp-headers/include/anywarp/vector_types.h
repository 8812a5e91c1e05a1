// char1 to double4, their make_ functions, and dim3.
//
// The member type __anywarp_vector is the element. It also tells the compiler to describe such a
// kernel parameter as a vector.
#pragma once

// CUDA's vectors are aggregates; HIP's have constructors and operators.
#ifdef __HIP__
#define __ANYWARP_CONSTRUCTORS(V, parameters, ...)                                                 \
  V() = default;                                                                                   \
  __ANYWARP_ANYWHERE constexpr V parameters : __VA_ARGS__ {}
#define __ANYWARP_SPLAT(V, T, ...) __ANYWARP_ANYWHERE constexpr explicit V(T x) : V(__VA_ARGS__) {}
#else
#define __ANYWARP_CONSTRUCTORS(...)
#define __ANYWARP_SPLAT(...)
#endif

#define __ANYWARP_VECTORS(name, T)                                                                 \
  struct name##1 {                                                                                 \
    typedef T __anywarp_vector;                                                                    \
    T x;                                                                                           \
    __ANYWARP_CONSTRUCTORS(name##1, (T x), x(x))                                                   \
  };                                                                                               \
  struct __align__(2 * sizeof(T)) name##2 {                                                        \
    typedef T __anywarp_vector;                                                                    \
    T x, y;                                                                                        \
    __ANYWARP_CONSTRUCTORS(name##2, (T x, T y), x(x), y(y))                                        \
    __ANYWARP_SPLAT(name##2, T, x, x)                                                              \
  };                                                                                               \
  struct name##3 {                                                                                 \
    typedef T __anywarp_vector;                                                                    \
    T x, y, z;                                                                                     \
    __ANYWARP_CONSTRUCTORS(name##3, (T x, T y, T z), x(x), y(y), z(z))                             \
    __ANYWARP_SPLAT(name##3, T, x, x, x)                                                           \
  };                                                                                               \
  struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {                                   \
    typedef T __anywarp_vector;                                                                    \
    T x, y, z, w;                                                                                  \
    __ANYWARP_CONSTRUCTORS(name##4, (T x, T y, T z, T w), x(x), y(y), z(z), w(w))                  \
    __ANYWARP_SPLAT(name##4, T, x, x, x, x)                                                        \
  };                                                                                               \
  __ANYWARP_ANYWHERE name##1 make_##name##1(T x) { return {x}; }                                   \
  __ANYWARP_ANYWHERE name##2 make_##name##2(T x, T y) { return {x, y}; }                           \
  __ANYWARP_ANYWHERE name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                   \
  __ANYWARP_ANYWHERE name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

__ANYWARP_VECTORS(char, signed char)
__ANYWARP_VECTORS(uchar, unsigned char)
__ANYWARP_VECTORS(short, short)
__ANYWARP_VECTORS(ushort, unsigned short)
__ANYWARP_VECTORS(int, int)
__ANYWARP_VECTORS(uint, unsigned)
__ANYWARP_VECTORS(long, long)
__ANYWARP_VECTORS(ulong, unsigned long)
__ANYWARP_VECTORS(longlong, long long)
__ANYWARP_VECTORS(ulonglong, unsigned long long)
__ANYWARP_VECTORS(float, float)
__ANYWARP_VECTORS(double, double)

struct dim3 {
  typedef unsigned __anywarp_vector;
  unsigned x, y, z;
  __ANYWARP_ANYWHERE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
  __ANYWARP_ANYWHERE constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __ANYWARP_ANYWHERE constexpr operator uint3() const { return {x, y, z}; }
};

#ifdef __HIP__
#define __ANYWARP_OF_VECTORS                                                                       \
  template <class V, class T = typename V::__anywarp_vector> __ANYWARP_ANYWHERE
#define __ANYWARP_EACH_LANE for (unsigned i = 0; i < sizeof(V) / sizeof(T); ++i)
#define __ANYWARP_OPERATOR(op)                                                                     \
  __ANYWARP_OF_VECTORS V &operator op##=(V &a, V b) {                                              \
    __ANYWARP_EACH_LANE((T *)&a)[i] op## = ((T *)&b)[i];                                           \
    return a;                                                                                      \
  }                                                                                                \
  __ANYWARP_OF_VECTORS V &operator op##=(V &a, typename V::__anywarp_vector b) {                   \
    return a op## = V(b);                                                                          \
  }                                                                                                \
  __ANYWARP_OF_VECTORS V operator op(V a, V b) { return a op## = b; }                              \
  __ANYWARP_OF_VECTORS V operator op(V a, typename V::__anywarp_vector b) { return a op V(b); }    \
  __ANYWARP_OF_VECTORS V operator op(typename V::__anywarp_vector a, V b) { return V(a) op b; }

__ANYWARP_OPERATOR(+)
__ANYWARP_OPERATOR(-)
__ANYWARP_OPERATOR(*)
__ANYWARP_OPERATOR(/)
__ANYWARP_OPERATOR(%)
__ANYWARP_OPERATOR(&)
__ANYWARP_OPERATOR(|)
__ANYWARP_OPERATOR(^)
__ANYWARP_OPERATOR(<<)
__ANYWARP_OPERATOR(>>)

__ANYWARP_OF_VECTORS V operator-(V a) { return a * T(-1); }
__ANYWARP_OF_VECTORS V operator~(V a) { return a ^ T(-1); }
__ANYWARP_OF_VECTORS bool operator==(V a, V b) {
  bool equal = true;
  __ANYWARP_EACH_LANE equal &= ((T *)&a)[i] == ((T *)&b)[i];
  return equal;
}
__ANYWARP_OF_VECTORS bool operator!=(V a, V b) { return !(a == b); }
#endif
