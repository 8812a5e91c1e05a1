// Loads and stores with cache hints, and address spaces.
#pragma once

template <class T> struct __anywarp_same { typedef T type; };

// A hinted access is split into pieces as wide as its alignment allows.
template <size_t Align> struct __anywarp_piece {
  typedef unsigned type __attribute__((ext_vector_type(4)));
};
template <> struct __anywarp_piece<1> { typedef unsigned char type; };
template <> struct __anywarp_piece<2> { typedef unsigned short type; };
template <> struct __anywarp_piece<4> { typedef unsigned type; };
template <> struct __anywarp_piece<8> { typedef unsigned long long type; };

template <class T> struct __anywarp_pieces {
  typedef typename __anywarp_piece<alignof(T)>::type Piece;
  Piece at[sizeof(T) / sizeof(Piece)];
};

template <class T, class Load> __ANYWARP_DEVICE T __anywarp_load(const T *address, Load load) {
  __anywarp_pieces<T> all;
  typedef typename __anywarp_pieces<T>::Piece Piece;
#pragma unroll
  for (size_t i = 0; i < sizeof(T) / sizeof(Piece); i++)
    all.at[i] = load((const Piece *)address + i);
  return *(const T *)&all;
}

struct __anywarp_read_only {
  typedef __anywarp_piece<16>::type Quad;
  __ANYWARP_DEVICE unsigned char operator()(const unsigned char *p) { return __nvvm_ldg_uc(p); }
  __ANYWARP_DEVICE unsigned short operator()(const unsigned short *p) { return __nvvm_ldg_us(p); }
  __ANYWARP_DEVICE unsigned operator()(const unsigned *p) { return __nvvm_ldg_ui(p); }
  __ANYWARP_DEVICE long long operator()(const unsigned long long *p) { return __nvvm_ldg_ull(p); }
  __ANYWARP_DEVICE Quad operator()(const Quad *p) { return __nvvm_ldg_ui4(p); }
};
template <class T> __ANYWARP_DEVICE T __ldg(const T *address) {
  if (__anywarp_target_is(__ANYWARP_NVIDIA, 0))
    return __anywarp_load(address, __anywarp_read_only());
  return *address;
}

// With `rereads`, the load sees other blocks' stores, so a loop may wait on it.
#define __ANYWARP_HINTED_LOAD(name, hint, rereads)                                                 \
  template <class Piece> __ANYWARP_DEVICE Piece name##_piece(const Piece *p) {                     \
    typedef __anywarp_piece<(sizeof(Piece) < 2 ? 2 : sizeof(Piece))> Held;                         \
    typename Held::type v;                                                                         \
    if (!__anywarp_target_is(__ANYWARP_NVIDIA, 0))                                                 \
      return *(const volatile Piece *)p;                                                           \
    if constexpr (sizeof(Piece) == 1)                                                              \
      asm volatile("ld.global." hint ".u8 %0, [%1];" : "=h"(v) : "l"(p) : "memory");               \
    else if constexpr (sizeof(Piece) == 2)                                                         \
      asm volatile("ld.global." hint ".u16 %0, [%1];" : "=h"(v) : "l"(p) : "memory");              \
    else if constexpr (sizeof(Piece) == 4)                                                         \
      asm volatile("ld.global." hint ".u32 %0, [%1];" : "=r"(v) : "l"(p) : "memory");              \
    else if constexpr (sizeof(Piece) == 8)                                                         \
      asm volatile("ld.global." hint ".u64 %0, [%1];" : "=l"(v) : "l"(p) : "memory");              \
    else {                                                                                         \
      unsigned x, y, z, w;                                                                         \
      asm volatile("ld.global." hint ".v4.u32 {%0, %1, %2, %3}, [%4];"                             \
                   : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(p) : "memory");                      \
      v = Piece{x, y, z, w};                                                                       \
    }                                                                                              \
    return v;                                                                                      \
  }                                                                                                \
  template <class T> __ANYWARP_DEVICE T name(const T *address) {                                   \
    if (rereads || __anywarp_target_is(__ANYWARP_NVIDIA, 0))                                       \
      return __anywarp_load(address, name##_piece<typename __anywarp_pieces<T>::Piece>);           \
    return *address;                                                                               \
  }
__ANYWARP_HINTED_LOAD(__ldca, "ca", false)
__ANYWARP_HINTED_LOAD(__ldcs, "cs", false)
__ANYWARP_HINTED_LOAD(__ldlu, "lu", false)
__ANYWARP_HINTED_LOAD(__ldcg, "cg", true)
__ANYWARP_HINTED_LOAD(__ldcv, "cv", true)

// With `publishes`, another block may be waiting for the store.
#define __ANYWARP_HINTED_STORE(name, hint, publishes)                                              \
  template <class T>                                                                               \
  __ANYWARP_DEVICE void name(T *address, typename __anywarp_same<T>::type value) {                 \
    typedef typename __anywarp_pieces<T>::Piece Piece;                                             \
    if (!publishes && !__anywarp_target_is(__ANYWARP_NVIDIA, 0)) {                                 \
      *address = value;                                                                            \
      return;                                                                                      \
    }                                                                                              \
    _Pragma("unroll") for (size_t i = 0; i < sizeof(T) / sizeof(Piece); i++) {                     \
      Piece *p = (Piece *)address + i, v = ((const Piece *)&value)[i];                             \
      if (!__anywarp_target_is(__ANYWARP_NVIDIA, 0))                                               \
        *(volatile Piece *)p = v;                                                                  \
      else if constexpr (sizeof(Piece) == 1)                                                       \
        asm volatile("st.global." hint ".u8 [%0], %1;" ::"l"(p), "h"(short(v)) : "memory");        \
      else if constexpr (sizeof(Piece) == 2)                                                       \
        asm volatile("st.global." hint ".u16 [%0], %1;" ::"l"(p), "h"(v) : "memory");              \
      else if constexpr (sizeof(Piece) == 4)                                                       \
        asm volatile("st.global." hint ".u32 [%0], %1;" ::"l"(p), "r"(v) : "memory");              \
      else if constexpr (sizeof(Piece) == 8)                                                       \
        asm volatile("st.global." hint ".u64 [%0], %1;" ::"l"(p), "l"(v) : "memory");              \
      else                                                                                         \
        asm volatile("st.global." hint ".v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(p), "r"(v.x),       \
                     "r"(v.y), "r"(v.z), "r"(v.w) : "memory");                                     \
    }                                                                                              \
  }
__ANYWARP_HINTED_STORE(__stwb, "wb", false)
__ANYWARP_HINTED_STORE(__stcs, "cs", false)
__ANYWARP_HINTED_STORE(__stcg, "cg", true)
__ANYWARP_HINTED_STORE(__stwt, "wt", true)

__ANYWARP_DEVICE unsigned __isGlobal(const void *p) { return __nvvm_isspacep_global(p); }
__ANYWARP_DEVICE unsigned __isShared(const void *p) { return __nvvm_isspacep_shared(p); }
__ANYWARP_DEVICE unsigned __isLocal(const void *p) { return __nvvm_isspacep_local(p); }

// Only a shared address differs from the generic one. It may have been cut to 32 bits.
__ANYWARP_DEVICE size_t __cvta_generic_to_shared(const void *p) {
  return (size_t)(const __attribute__((address_space(3))) void *)p;
}
__ANYWARP_DEVICE void *__cvta_shared_to_generic(size_t address) {
  void *p;
  asm("cvta.shared.u64 %0, %1;" : "=l"(p) : "l"(address));
  return p;
}
__ANYWARP_DEVICE size_t __cvta_generic_to_global(const void *p) { return (size_t)p; }
__ANYWARP_DEVICE void *__cvta_global_to_generic(size_t address) { return (void *)address; }
__ANYWARP_DEVICE size_t __cvta_generic_to_local(const void *p) {
  size_t address = (size_t)p;
  if (__anywarp_target_is(__ANYWARP_NVIDIA, 0))
    asm("cvta.to.local.u64 %0, %0;" : "+l"(address));
  return address;
}
__ANYWARP_DEVICE void *__cvta_local_to_generic(size_t address) {
  if (__anywarp_target_is(__ANYWARP_NVIDIA, 0))
    asm("cvta.local.u64 %0, %0;" : "+l"(address));
  return (void *)address;
}

#define __ANYWARP_NO_SUCH_SPACE(Result, name, Parameter)                                           \
  __device__ Result name(Parameter) __attribute__((error(                                          \
      "`" #name "` is not supported: constants and arguments have no address space of their own")));
__ANYWARP_NO_SUCH_SPACE(unsigned, __isConstant, const void *)
__ANYWARP_NO_SUCH_SPACE(unsigned, __isGridConstant, const void *)
__ANYWARP_NO_SUCH_SPACE(size_t, __cvta_generic_to_constant, const void *)
__ANYWARP_NO_SUCH_SPACE(size_t, __cvta_generic_to_grid_constant, const void *)
__ANYWARP_NO_SUCH_SPACE(void *, __cvta_constant_to_generic, size_t)
__ANYWARP_NO_SUCH_SPACE(void *, __cvta_grid_constant_to_generic, size_t)

// A hint for the L2 cache.
__ANYWARP_DEVICE void *__nv_associate_access_property(const void *p, unsigned long long) {
  return (void *)p;
}
