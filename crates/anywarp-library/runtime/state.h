// The start of a module's state, as anywarp-core/src/runtime.rs describes it.
//
// The files of this folder are compiled as one CUDA source. A PER_THREAD function is called for one
// thread at a time, and all else is inlined into it.

using u8 = unsigned char;
using u32 = unsigned;
using u64 = unsigned long;

#define INLINE __device__ __forceinline__
#define PER_THREAD __device__ __attribute__((noinline))
// Each kernel that uses a function compiles it again, so small code is worth more than fast code.
#define ROLLED _Pragma("nounroll")

constexpr int text_bytes = 1024;

enum class Failure : u32 { none, claimed, assertion, invalid_free };

struct State {
  // Offsets from the start of the state.
  u64 output_start, output_end, heap_start, heap_end;

  // Counts the records that did not fit too, so that none follows a lost one.
  u64 output_requested;
  u64 output_bytes, lost_records;
  Failure failure;
  u32 line;
  u32 block[3], thread[3], unused[2];
  char expression[text_bytes], file[text_bytes], function[text_bytes];

  INLINE u8 *at(u64 offset) { return reinterpret_cast<u8 *>(this) + offset; }
};
static_assert(sizeof(State) == 96 + 3 * text_bytes);

typedef __attribute__((address_space(1))) void *GlobalAddress;
__device__ __attribute__((const)) GlobalAddress state_address() __asm__("anywarp.state");

INLINE State &state() { return *(State *)state_address(); }
