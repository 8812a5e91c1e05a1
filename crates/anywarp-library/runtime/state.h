// The start of a module's state, as anywarp-core/src/runtime.rs describes it.
//
// The files of this folder are compiled as one CUDA source. A PER_THREAD function is called for one
// thread at a time on the CPU, and all else is inlined into it. Every atomic is relaxed and has 32
// bits, since Metal has no others.

using u8 = unsigned char;
using u32 = unsigned;
using u64 = unsigned long;

#define INLINE __device__ __forceinline__
#define PER_THREAD __device__ __attribute__((noinline))
// Each kernel that uses a function compiles it again, so small code is worth more than fast code.
#define ROLLED _Pragma("nounroll")

constexpr int text_bytes = 1024;

enum class Failure : u32 { none, claimed, assertion, invalid_free, panic };

struct State {
  // Offsets from the start of the state.
  u64 output_start, output_end, heap_start, heap_end;

  // The host reads each count as 64 bits. The first stays beyond the room once a record is lost, so
  // that none follows it.
  alignas(8) u32 output_requested;
  alignas(8) u32 output_bytes;
  u32 unused_half, lost_records[2];
  Failure failure;
  u32 line;
  u32 block[3], thread[3], column, items;
  // An assertion's expression, file and function, or a panic's items.
  char texts[3][text_bytes];

  INLINE u8 *at(u64 offset) { return reinterpret_cast<u8 *>(this) + offset; }
};
static_assert(sizeof(State) == 96 + 3 * text_bytes);

typedef __attribute__((address_space(1))) void *GlobalAddress;
__device__ __attribute__((const)) GlobalAddress state_address() __asm__("anywarp.state");

INLINE State &state() { return *(State *)state_address(); }

// Whether the lanes of a warp share one program counter.
INLINE bool runs_in_lockstep() {
  return __anywarp_target_is(__ANYWARP_AMD, 0) || __anywarp_target_is(__ANYWARP_METAL, 0);
}

// Stores `value` after all that the thread has written.
INLINE void publish(u32 *place, u32 value) {
  __atomic_thread_fence(__ATOMIC_RELEASE);
  __atomic_store_n(place, value, __ATOMIC_RELAXED);
}

// Orders what the thread has written before its next store, for the host. Metal's reads only after a
// launch has ended, and a fence would slow every access of the kernel there.
INLINE void release_to_host() {
  if (!__anywarp_target_is(__ANYWARP_METAL, 0))
    __atomic_thread_fence(__ATOMIC_RELEASE);
}
