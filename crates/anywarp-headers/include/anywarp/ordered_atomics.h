// CUDA's `__nv_atomic_*` built-ins, which take an order and a scope.
#pragma once

enum {
  __NV_ATOMIC_RELAXED = __ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME = __ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE = __ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE = __ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL = __ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST = __ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

// Defines a function for each scope. As in atomics.h, the importer reads the scope from its name.
#define __ANYWARP_BY_SCOPE(Result, name, builtin, parameters)                                      \
  template <class T> __ANYWARP_DEVICE Result name##_block parameters { return builtin; }           \
  template <class T> __ANYWARP_DEVICE Result name##_device parameters { return builtin; }          \
  template <class T> __ANYWARP_DEVICE Result name##_system parameters { return builtin; }
#define __ANYWARP_IN_SCOPE(name, ...)                                                              \
  (scope <= __NV_THREAD_SCOPE_BLOCK    ? name##_block<T>(__VA_ARGS__)                              \
   : scope <= __NV_THREAD_SCOPE_DEVICE ? name##_device<T>(__VA_ARGS__)                             \
                                       : name##_system<T>(__VA_ARGS__))
#define __ANYWARP_ORDER_AND_SCOPE int order, int scope = __NV_THREAD_SCOPE_SYSTEM

// A value whose type is taken from the pointer alone.
template <class T> struct __anywarp_unqualified { typedef __remove_cv(T) type; };
template <class T> using __anywarp_operand = typename __anywarp_unqualified<T>::type;

__ANYWARP_BY_SCOPE(void, __anywarp_fence, __atomic_thread_fence(order), (int order))
template <class T = void>
__ANYWARP_DEVICE void __nv_atomic_thread_fence(__ANYWARP_ORDER_AND_SCOPE) {
  __ANYWARP_IN_SCOPE(__anywarp_fence, order);
}

__ANYWARP_BY_SCOPE(void, __anywarp_get, __atomic_load(p, to, order),
                   (T *p, __anywarp_operand<T> *to, int order))
template <class T>
__ANYWARP_DEVICE void __nv_atomic_load(T *p, __anywarp_operand<T> *to, __ANYWARP_ORDER_AND_SCOPE) {
  __ANYWARP_IN_SCOPE(__anywarp_get, p, to, order);
}
template <class T>
__ANYWARP_DEVICE __anywarp_operand<T> __nv_atomic_load_n(T *p, __ANYWARP_ORDER_AND_SCOPE) {
  __anywarp_operand<T> value;
  __nv_atomic_load(p, &value, order, scope);
  return value;
}

__ANYWARP_BY_SCOPE(void, __anywarp_put, __atomic_store(p, from, order),
                   (T *p, __anywarp_operand<T> *from, int order))
template <class T>
__ANYWARP_DEVICE void __nv_atomic_store_n(T *p, __anywarp_operand<T> value,
                                          __ANYWARP_ORDER_AND_SCOPE) {
  __ANYWARP_IN_SCOPE(__anywarp_put, p, &value, order);
}
template <class T>
__ANYWARP_DEVICE void __nv_atomic_store(T *p, const __anywarp_operand<T> *from,
                                        __ANYWARP_ORDER_AND_SCOPE) {
  __nv_atomic_store_n(p, *from, order, scope);
}

__ANYWARP_BY_SCOPE(void, __anywarp_swap, __atomic_exchange(p, v, v, order),
                   (T *p, __anywarp_operand<T> *v, int order))
template <class T>
__ANYWARP_DEVICE __anywarp_operand<T> __nv_atomic_exchange_n(T *p, __anywarp_operand<T> value,
                                                             __ANYWARP_ORDER_AND_SCOPE) {
  __ANYWARP_IN_SCOPE(__anywarp_swap, p, &value, order);
  return value;
}
template <class T>
__ANYWARP_DEVICE void __nv_atomic_exchange(T *p, const __anywarp_operand<T> *from,
                                           __anywarp_operand<T> *to, __ANYWARP_ORDER_AND_SCOPE) {
  *to = __nv_atomic_exchange_n(p, *from, order, scope);
}

__ANYWARP_BY_SCOPE(bool, __anywarp_swap_if,
                   __atomic_compare_exchange(p, expected, v, false, success, failure),
                   (T *p, __anywarp_operand<T> *expected, __anywarp_operand<T> *v, int success,
                    int failure))
// As in CUDA, the exchange is never weak.
template <class T>
__ANYWARP_DEVICE bool __nv_atomic_compare_exchange_n(T *p, __anywarp_operand<T> *expected,
                                                     __anywarp_operand<T> value, bool, int success,
                                                     __ANYWARP_ORDER_AND_SCOPE) {
  return __ANYWARP_IN_SCOPE(__anywarp_swap_if, p, expected, &value, success, order);
}
template <class T>
__ANYWARP_DEVICE bool __nv_atomic_compare_exchange(T *p, __anywarp_operand<T> *expected,
                                                   const __anywarp_operand<T> *from, bool weak,
                                                   int success, __ANYWARP_ORDER_AND_SCOPE) {
  return __nv_atomic_compare_exchange_n(p, expected, *from, weak, success, order, scope);
}

#define __ANYWARP_ORDERED_UPDATE(fetching, name, builtin)                                          \
  __ANYWARP_BY_SCOPE(__anywarp_operand<T>, fetching, builtin(p, v, order),                         \
                     (T *p, __anywarp_operand<T> v, int order))                                    \
  template <class T>                                                                               \
  __ANYWARP_DEVICE __anywarp_operand<T> fetching(T *p, __anywarp_operand<T> value,                 \
                                                 __ANYWARP_ORDER_AND_SCOPE) {                      \
    return __ANYWARP_IN_SCOPE(fetching, p, value, order);                                          \
  }                                                                                                \
  template <class T>                                                                               \
  __ANYWARP_DEVICE void name(T *p, __anywarp_operand<T> value, __ANYWARP_ORDER_AND_SCOPE) {        \
    fetching(p, value, order, scope);                                                              \
  }
__ANYWARP_ORDERED_UPDATE(__nv_atomic_fetch_add, __nv_atomic_add, __atomic_fetch_add)
__ANYWARP_ORDERED_UPDATE(__nv_atomic_fetch_sub, __nv_atomic_sub, __atomic_fetch_sub)
__ANYWARP_ORDERED_UPDATE(__nv_atomic_fetch_and, __nv_atomic_and, __atomic_fetch_and)
__ANYWARP_ORDERED_UPDATE(__nv_atomic_fetch_or, __nv_atomic_or, __atomic_fetch_or)
__ANYWARP_ORDERED_UPDATE(__nv_atomic_fetch_xor, __nv_atomic_xor, __atomic_fetch_xor)
__ANYWARP_ORDERED_UPDATE(__nv_atomic_fetch_min, __nv_atomic_min, __atomic_fetch_min)
__ANYWARP_ORDERED_UPDATE(__nv_atomic_fetch_max, __nv_atomic_max, __atomic_fetch_max)
