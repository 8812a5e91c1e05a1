// The heap: chunks that know their neighbours' sizes, and one list of free chunks per size class.
//
// A freed chunk merges with its free neighbours at once. One lock guards it all, and is never held
// on return. A heap of zeros is set up by its first allocation.

constexpr u64 granule = 16, header_bytes = 16, least_chunk_bytes = 32;
// What the host adds to the size that was asked for.
constexpr u64 overhead_bytes = 4096;

struct Chunk {
  // 0 for the first chunk.
  u64 previous_bytes;
  // With the header.
  u64 bytes : 48;
  u64 mark : 16;
  // These overlay the allocation, so only a free chunk has them.
  Chunk *next_free, *previous_free;

  // Unlikely in data, so that most addresses which are not allocations can be told.
  static constexpr u64 used_mark = 0xa110;

  INLINE Chunk *plus(u64 offset) {
    return reinterpret_cast<Chunk *>(reinterpret_cast<u8 *>(this) + offset);
  }
  INLINE Chunk *next() { return plus(bytes); }
  INLINE bool is_used() const { return mark == used_mark; }
  INLINE void resize(u64 size) { bytes = size, next()->previous_bytes = size; }
};

// Four classes for each power of two.
constexpr int class_count = 4 * 48;
INLINE int class_of(u64 bytes) {
  int power = 63 - __builtin_clzl(bytes);
  return 4 * power + (bytes >> (power - 2) & 3);
}

struct Heap {
  u32 lock, is_ready;
  // A bit for each class that has a free chunk.
  u64 stocked[class_count / 64];
  Chunk *free_chunks[class_count];

  // The chunks end with a used header, which nothing can merge with.
  INLINE Chunk *first() { return reinterpret_cast<Chunk *>(this)->plus(overhead_bytes - 64); }

  // The size of the one chunk of an empty heap, in which one allocation of the whole size fits.
  static INLINE u64 span() {
    u64 asked = state().heap_end - state().heap_start - overhead_bytes;
    return asked ? header_bytes + ((asked + granule - 1) & -granule) : 0;
  }

  INLINE bool try_enter() {
    if (__atomic_load_n(&lock, __ATOMIC_RELAXED) || __atomic_exchange_n(&lock, 1, __ATOMIC_RELAXED))
      return false;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return true;
  }
  INLINE void leave() { publish(&lock, 0); }

  // In lockstep, a lane that has left a loop waits for the others, so it must not leave with the
  // lock. An optimiser would move the work out of a loop that ends on `is_done` alone, but it cannot
  // see through a vote.
  template <class Work> INLINE void locked(Work work) {
    bool is_done = false;
    do {
      if (!is_done && try_enter()) {
        work();
        leave();
        is_done = true;
      }
    } while (runs_in_lockstep() ? __any(!is_done) : !is_done);
  }

  INLINE void list(Chunk *chunk) {
    int index = class_of(chunk->bytes);
    chunk->mark = 0, chunk->previous_free = nullptr, chunk->next_free = free_chunks[index];
    if (chunk->next_free)
      chunk->next_free->previous_free = chunk;
    free_chunks[index] = chunk;
    stocked[index / 64] |= u64(1) << index % 64;
  }

  INLINE void unlist(Chunk *chunk) {
    int index = class_of(chunk->bytes);
    (chunk->previous_free ? chunk->previous_free->next_free : free_chunks[index]) = chunk->next_free;
    if (chunk->next_free)
      chunk->next_free->previous_free = chunk->previous_free;
    if (!free_chunks[index])
      stocked[index / 64] &= ~(u64(1) << index % 64);
  }

  // Any chunk of a higher class fits. The size's own class is searched only as a last resort.
  INLINE Chunk *find(u64 bytes) {
    int index = class_of(bytes);
    Chunk *chunk = free_chunks[index];
    if (chunk && chunk->bytes >= bytes)
      return chunk;
    ROLLED for (int higher = index + 1; higher < class_count; higher = (higher | 63) + 1)
      if (u64 bits = stocked[higher / 64] >> higher % 64)
        return free_chunks[higher + __builtin_ctzl(bits)];
    while (chunk && chunk->bytes < bytes)
      chunk = chunk->next_free;
    return chunk;
  }

  // Cuts an unlisted chunk after `bytes`, and returns the second part.
  static INLINE Chunk *split(Chunk *chunk, u64 bytes) {
    Chunk *rest = chunk->plus(bytes);
    rest->resize(chunk->bytes - bytes);
    chunk->resize(bytes);
    return rest;
  }

  INLINE void *allocate(u64 size, u64 align) {
    if (!is_ready) {
      is_ready = 1;
      first()->resize(span());
      first()->next()->mark = Chunk::used_mark;
      list(first());
    }
    u64 bytes = header_bytes + (size ? (size + granule - 1) & -granule : granule);
    // What comes before an aligned allocation must be large enough to be a chunk.
    Chunk *chunk = find(align > granule ? bytes + align + least_chunk_bytes : bytes);
    if (!chunk)
      return nullptr;
    unlist(chunk);
    u64 address = reinterpret_cast<u64>(chunk) + header_bytes;
    if (address & (align - 1)) {
      Chunk *before = chunk;
      chunk = split(before, ((address + least_chunk_bytes + align - 1) & -align) - address);
      list(before);
    }
    if (chunk->bytes - bytes >= least_chunk_bytes)
      list(split(chunk, bytes));
    chunk->mark = Chunk::used_mark;
    return chunk->plus(header_bytes);
  }

  // Returns false, and changes nothing, if `address` is not a live allocation.
  INLINE bool release(void *address) {
    u64 offset = reinterpret_cast<u64>(address) - header_bytes - reinterpret_cast<u64>(first());
    if (offset >= span() || offset % granule)
      return false;
    Chunk *chunk = first()->plus(offset);
    if (!chunk->is_used() || chunk->bytes < least_chunk_bytes || chunk->bytes % granule ||
        chunk->bytes > span() - offset || chunk->next()->previous_bytes != chunk->bytes ||
        chunk->previous_bytes > offset)
      return false;
    // The header may end up inside a merged chunk, where a second `free` would find it.
    chunk->mark = 0;
    if (Chunk *after = chunk->next(); !after->is_used()) {
      unlist(after);
      chunk->resize(chunk->bytes + after->bytes);
    }
    if (Chunk *before = chunk->plus(-chunk->previous_bytes); before != chunk && !before->is_used()) {
      unlist(before);
      before->resize(before->bytes + chunk->bytes);
      chunk = before;
    }
    list(chunk);
    return true;
  }
};
static_assert(sizeof(Heap) <= overhead_bytes - 64);

INLINE Heap &heap() { return *reinterpret_cast<Heap *>(state().at(state().heap_start)); }

PER_THREAD void *allocate(u64, u64) __asm__("anywarp.heap.allocate");
PER_THREAD void *allocate(u64 size, u64 align) {
  // These bounds also keep the sums in `allocate` from overflowing.
  u64 span = Heap::span();
  if (size >= span || (align > granule && align > span) || align == 0 || align & (align - 1))
    return nullptr;
  void *address = nullptr;
  heap().locked([&] { address = heap().allocate(size, align); });
  return address;
}

static PER_THREAD bool try_release(void *address) {
  bool was_live = false;
  heap().locked([&] { was_live = heap().release(address); });
  return was_live;
}

// This is inlined into its caller, so that the trap has the caller's line.
__device__ void release(void *) __asm__("anywarp.heap.free");
__device__ void release(void *address) {
  if (address && !try_release(address)) {
    record_failure(Failure::invalid_free, nullptr, nullptr, 0, nullptr);
    __trap();
  }
}
