// Index variables, barriers, clocks, fences, votes and shuffles. clang has __syncthreads built in.
#pragma once

// An index variable has no storage: each member is a call.
#define __ANYWARP_INDEX_MEMBER(member, builtin)                                                    \
  static __device__ __attribute__((const)) unsigned __get_##member() __asm__(builtin "." #member); \
  __declspec(property(get = __get_##member)) unsigned member;
#define __ANYWARP_INDEX(name, builtin)                                                             \
  struct __anywarp_##name {                                                                        \
    __ANYWARP_INDEX_MEMBER(x, builtin)                                                             \
    __ANYWARP_INDEX_MEMBER(y, builtin)                                                             \
    __ANYWARP_INDEX_MEMBER(z, builtin)                                                             \
    __ANYWARP_DEVICE operator uint3() const { return {__get_x(), __get_y(), __get_z()}; }          \
    __ANYWARP_DEVICE operator dim3() const { return {__get_x(), __get_y(), __get_z()}; }           \
  };                                                                                               \
  /* A debugger is shown variables of these names that have values. */                             \
  __attribute__((nodebug)) static constexpr __anywarp_##name name{};

__ANYWARP_INDEX(threadIdx, "anywarp.thread.id")
__ANYWARP_INDEX(blockIdx, "anywarp.block.id")
__ANYWARP_INDEX(blockDim, "anywarp.block.dim")
__ANYWARP_INDEX(gridDim, "anywarp.grid.dim")
static constexpr int warpSize = 32;

__device__ int __anywarp_barrier_count(bool) __asm__("anywarp.barrier.count");
__ANYWARP_DEVICE int __syncthreads_count(int p) { return __anywarp_barrier_count(p); }
__ANYWARP_DEVICE int __syncthreads_and(int p) { return __anywarp_barrier_count(!p) == 0; }
__ANYWARP_DEVICE int __syncthreads_or(int p) { return __anywarp_barrier_count(p) != 0; }
template <class = void> __ANYWARP_DEVICE int syncthreads_count(bool p) {
  return __syncthreads_count(p);
}
template <class = void> __ANYWARP_DEVICE bool syncthreads_and(bool p) {
  return __syncthreads_and(p);
}
template <class = void> __ANYWARP_DEVICE bool syncthreads_or(bool p) { return __syncthreads_or(p); }

__ANYWARP_DEVICE void __barrier_sync(unsigned id) { __nvvm_barrier_sync(id); }
__ANYWARP_DEVICE void __barrier_sync_count(unsigned id, unsigned threads) {
  asm volatile("barrier.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

#if __ANYWARP_SINCE(700)
__ANYWARP_DEVICE void __nanosleep(unsigned ns) {
  asm volatile("nanosleep.u32 %0;" ::"r"(ns));
}
#endif

// These are templates, so that the host's or a program's own are preferred.
typedef long clock_t;
template <class = void> __ANYWARP_DEVICE clock_t clock() {
  return __nvvm_read_ptx_sreg_clock();
}
template <class = void> __ANYWARP_DEVICE long long clock64() {
  return __nvvm_read_ptx_sreg_clock64();
}
#ifdef __HIP__
__ANYWARP_DEVICE long long __clock() { return clock64(); }
__ANYWARP_DEVICE long long __clock64() { return clock64(); }
#endif
__ANYWARP_DEVICE void __brkpt() { __trap(); }
// A signal to a profiler.
__ANYWARP_DEVICE void __prof_trigger(int) {}

__ANYWARP_DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
__ANYWARP_DEVICE void __threadfence() { __nvvm_membar_gl(); }
__ANYWARP_DEVICE void __threadfence_system() { __nvvm_membar_sys(); }

#ifdef __HIP__
// HIP's masks have 64 bits on every device. The upper half is ignored, and returned as zero.
typedef unsigned long long __anywarp_mask;

// The importer refuses a kernel in which `lanes` is known to exceed 32, and removes the call.
__device__ void __anywarp_needs_lanes(unsigned lanes) __asm__("anywarp.import.needs_lanes");

// A lane index wraps around, so at run time only a distance can show that code expects 64 lanes.
__ANYWARP_DEVICE void __anywarp_check_shuffle(bool is_distance, int n, int width) {
  __anywarp_needs_lanes(width);
  __anywarp_needs_lanes(n >= 32 && n < 64 ? 64 : 0);
  if (width > 32 || (is_distance && n >= 32))
    __trap();
}
#else
typedef unsigned __anywarp_mask;
#define __anywarp_check_shuffle(...) (void)0
#endif

__device__ unsigned __anywarp_active() __asm__("anywarp.warp.active");
__device__ void __anywarp_sync(unsigned) __asm__("anywarp.warp.sync");
__device__ unsigned __anywarp_ballot(unsigned, bool) __asm__("anywarp.warp.ballot");

__ANYWARP_DEVICE __anywarp_mask __activemask() { return __anywarp_active(); }
__ANYWARP_DEVICE void __syncwarp(__anywarp_mask mask = ~0u) { __anywarp_sync(mask); }
__ANYWARP_DEVICE __anywarp_mask __ballot_sync(__anywarp_mask mask, int p) {
  return __anywarp_ballot(mask, p);
}
__ANYWARP_DEVICE int __any_sync(__anywarp_mask mask, int p) { return __ballot_sync(mask, p) != 0; }
__ANYWARP_DEVICE int __all_sync(__anywarp_mask mask, int p) { return __ballot_sync(mask, !p) == 0; }
__ANYWARP_DEVICE int __uni_sync(__anywarp_mask mask, int p) {
  int none = !__any_sync(mask, p);
  return none | __all_sync(mask, p);
}

// The forms without a mask are templates, so that a program's own definitions take precedence.
template <class = void> __ANYWARP_DEVICE __anywarp_mask __ballot(int p) {
  return __ballot_sync(__activemask(), p);
}
template <class = void> __ANYWARP_DEVICE int __any(int p) { return __any_sync(__activemask(), p); }
template <class = void> __ANYWARP_DEVICE int __all(int p) { return __all_sync(__activemask(), p); }

#define __ANYWARP_SHUFFLE_OF(T, name, mode, N)                                                     \
  __ANYWARP_DEVICE T name##_sync(__anywarp_mask mask, T value, N n, int width = 32) {              \
    return __anywarp_##mode##_words(mask, value, n, width);                                        \
  }
#define __ANYWARP_SHUFFLE(name, mode, N, is_distance)                                              \
  __device__ int __anywarp_##mode(unsigned, int, int, int) __asm__("anywarp.warp.shuffle." #mode); \
  template <class T>                                                                               \
  __ANYWARP_DEVICE T __anywarp_##mode##_words(unsigned mask, T value, int n, int width) {          \
    __anywarp_check_shuffle(is_distance, n, width);                                                \
    int words[2];                                                                                  \
    __builtin_memcpy(words, &value, sizeof(T));                                                    \
    words[0] = __anywarp_##mode(mask, words[0], n, width);                                         \
    if (sizeof(T) == 8)                                                                            \
      words[1] = __anywarp_##mode(mask, words[1], n, width);                                       \
    __builtin_memcpy(&value, words, sizeof(T));                                                    \
    return value;                                                                                  \
  }                                                                                                \
  __ANYWARP_SHUFFLE_OF(int, name, mode, N)                                                         \
  __ANYWARP_SHUFFLE_OF(unsigned, name, mode, N)                                                    \
  __ANYWARP_SHUFFLE_OF(long, name, mode, N)                                                        \
  __ANYWARP_SHUFFLE_OF(unsigned long, name, mode, N)                                               \
  __ANYWARP_SHUFFLE_OF(long long, name, mode, N)                                                   \
  __ANYWARP_SHUFFLE_OF(unsigned long long, name, mode, N)                                          \
  __ANYWARP_SHUFFLE_OF(float, name, mode, N)                                                       \
  __ANYWARP_SHUFFLE_OF(double, name, mode, N)                                                      \
  template <class T>                                                                               \
  __ANYWARP_DEVICE auto name(T value, N n, int width = 32)->decltype(name##_sync(0, value, n)) {   \
    return name##_sync(__activemask(), value, n, width);                                           \
  }

__ANYWARP_SHUFFLE(__shfl, idx, int, false)
__ANYWARP_SHUFFLE(__shfl_up, up, unsigned, true)
__ANYWARP_SHUFFLE(__shfl_down, down, unsigned, true)
__ANYWARP_SHUFFLE(__shfl_xor, xor, int, true)
