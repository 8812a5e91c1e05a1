// HIP's vectors are one class template, with constructors and operators.
#pragma once

// `data` is the same memory as the members. The compiler's own vector of three would be padded.
template <class T, unsigned n> struct __anywarp_native_vector {
  typedef T type __attribute__((ext_vector_type(n)));
};
template <class T> struct __anywarp_native_vector<T, 3> { typedef T type[3]; };

template <class T, unsigned n> struct HIP_vector_base;
#define __ANYWARP_VECTOR_BASE(n, members, ...)                                                     \
  template <class T> struct HIP_vector_base<T, n> {                                                \
    typedef typename __anywarp_native_vector<T, n>::type Native_vec_;                              \
    union {                                                                                        \
      struct {                                                                                     \
        members                                                                                    \
      };                                                                                           \
      Native_vec_ data;                                                                            \
    };                                                                                             \
    HIP_vector_base() = default;                                                                   \
    __ANYWARP_ANYWHERE constexpr HIP_vector_base(T a, T b, T c = T(), T d = T()) : __VA_ARGS__ {}  \
  };
__ANYWARP_VECTOR_BASE(1, T x;, x(a))
__ANYWARP_VECTOR_BASE(2, T x; T y;, x(a), y(b))
__ANYWARP_VECTOR_BASE(3, T x; T y; T z;, x(a), y(b), z(c))
__ANYWARP_VECTOR_BASE(4, T x; T y; T z; T w;, x(a), y(b), z(c), w(d))

template <bool> struct __anywarp_require {};
template <> struct __anywarp_require<true> { typedef int type; };
#define __ANYWARP_IF(...) typename __anywarp_require<(__VA_ARGS__)>::type = 0

template <class T, unsigned n> struct HIP_vector_type : HIP_vector_base<T, n> {
  typedef T __anywarp_vector;
  typedef T value_type;

  HIP_vector_type() = default;
  template <class U, __ANYWARP_IF(__is_convertible(U, T))>
  __ANYWARP_ANYWHERE constexpr explicit HIP_vector_type(U all)
      : HIP_vector_base<T, n>((T)all, (T)all, (T)all, (T)all) {}
  template <class U, class... Rest, __ANYWARP_IF(n > 1 && 1 + sizeof...(Rest) == n)>
  __ANYWARP_ANYWHERE constexpr HIP_vector_type(U first, Rest... rest)
      : HIP_vector_base<T, n>((T)first, (T)rest...) {}

  __ANYWARP_ANYWHERE T &operator[](size_t i) { return (&this->x)[i]; }
  __ANYWARP_ANYWHERE const T &operator[](size_t i) const { return (&this->x)[i]; }
};

// Templates, so that a program's own operators are preferred.
#define __ANYWARP_V HIP_vector_type<T, n>
#define __ANYWARP_OF_VECTORS template <class T, unsigned n> __ANYWARP_ANYWHERE
#define __ANYWARP_WITH_SCALAR                                                                      \
  template <class T, unsigned n, class U, __ANYWARP_IF(__is_convertible(U, T))> __ANYWARP_ANYWHERE
#define __ANYWARP_SCALAR_FORMS(Result, op)                                                         \
  __ANYWARP_WITH_SCALAR Result operator op(const __ANYWARP_V &a, U b) {                            \
    return a op __ANYWARP_V(b);                                                                    \
  }                                                                                                \
  __ANYWARP_WITH_SCALAR Result operator op(U a, const __ANYWARP_V &b) {                            \
    return __ANYWARP_V(a) op b;                                                                    \
  }
#define __ANYWARP_OPERATOR(op)                                                                     \
  __ANYWARP_OF_VECTORS __ANYWARP_V operator op(const __ANYWARP_V &a, const __ANYWARP_V &b) {       \
    __ANYWARP_V result;                                                                            \
    _Pragma("unroll") for (unsigned i = 0; i < n; ++i) result[i] = a[i] op b[i];                   \
    return result;                                                                                 \
  }                                                                                                \
  __ANYWARP_SCALAR_FORMS(__ANYWARP_V, op)                                                          \
  __ANYWARP_OF_VECTORS __ANYWARP_V &operator op##=(__ANYWARP_V &a, const __ANYWARP_V &b) {         \
    return a = ::operator op <T, n>(a, b);                                                         \
  }                                                                                                \
  __ANYWARP_WITH_SCALAR __ANYWARP_V &operator op##=(__ANYWARP_V &a, U b) {                         \
    return a = ::operator op <T, n>(a, __ANYWARP_V(b));                                            \
  }
#define __ANYWARP_STEP(op)                                                                         \
  __ANYWARP_OF_VECTORS __ANYWARP_V &operator op##op(__ANYWARP_V &a) { return a op## = 1; }         \
  __ANYWARP_OF_VECTORS __ANYWARP_V operator op##op(__ANYWARP_V &a, int) {                          \
    __ANYWARP_V old = a;                                                                           \
    return a op## = 1, old;                                                                        \
  }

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
__ANYWARP_STEP(+)
__ANYWARP_STEP(-)

__ANYWARP_OF_VECTORS __ANYWARP_V operator-(const __ANYWARP_V &a) { return a * T(-1); }
__ANYWARP_OF_VECTORS __ANYWARP_V operator~(const __ANYWARP_V &a) { return a ^ T(-1); }
__ANYWARP_OF_VECTORS bool operator==(const __ANYWARP_V &a, const __ANYWARP_V &b) {
  bool equal = true;
#pragma unroll
  for (unsigned i = 0; i < n; ++i)
    equal &= a[i] == b[i];
  return equal;
}
__ANYWARP_OF_VECTORS bool operator!=(const __ANYWARP_V &a, const __ANYWARP_V &b) {
  return !(a == b);
}
__ANYWARP_SCALAR_FORMS(bool, ==)
__ANYWARP_SCALAR_FORMS(bool, !=)

// The functions are templates too, so that a vector's class is made only if it is used.
#define __ANYWARP_VECTOR(name, T, n, parameters, ...)                                              \
  typedef HIP_vector_type<T, n> name##n;                                                           \
  template <class V = name##n> __ANYWARP_ANYWHERE constexpr V make_##name##n parameters {          \
    return V(__VA_ARGS__);                                                                         \
  }
#define __ANYWARP_VECTORS(name, T)                                                                 \
  __ANYWARP_VECTOR(name, T, 1, (T x), x)                                                           \
  __ANYWARP_VECTOR(name, T, 2, (T x, T y), x, y)                                                   \
  __ANYWARP_VECTOR(name, T, 3, (T x, T y, T z), x, y, z)                                           \
  __ANYWARP_VECTOR(name, T, 4, (T x, T y, T z, T w), x, y, z, w)
