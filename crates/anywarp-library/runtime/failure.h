// Saying why a thread is about to trap. Only the first such thread of a launch is recorded.

INLINE void copy_text(char (&to)[text_bytes], const char *from) {
  int length = 0;
  ROLLED for (; from && length < text_bytes - 1 && from[length]; length++)
    to[length] = from[length];
  to[length] = 0;
}

INLINE bool claim_failure(State &record) {
  u32 none = u32(Failure::none);
  return __atomic_compare_exchange_n(reinterpret_cast<u32 *>(&record.failure), &none,
                                     u32(Failure::claimed), false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED);
}

INLINE void publish_failure(State &record, Failure kind, u32 line) {
  record.line = line;
  record.block[0] = blockIdx.x, record.block[1] = blockIdx.y, record.block[2] = blockIdx.z;
  record.thread[0] = threadIdx.x, record.thread[1] = threadIdx.y, record.thread[2] = threadIdx.z;
  release_to_host();
  __atomic_store_n(reinterpret_cast<u32 *>(&record.failure), u32(kind), __ATOMIC_RELAXED);
}

static PER_THREAD void record_failure(Failure kind, const char *expression, const char *file,
                                      u32 line, const char *function) {
  State &record = state();
  if (!claim_failure(record))
    return;
  copy_text(record.texts[0], expression);
  copy_text(record.texts[1], file);
  copy_text(record.texts[2], function);
  publish_failure(record, kind, line);
}

// This is inlined into its caller, so that the trap has the caller's line.
__device__ void fail_assertion(const char *, const char *, u32, const char *) __asm__(
    "anywarp.assert.fail");
__device__ void fail_assertion(const char *expression, const char *file, u32 line,
                               const char *function) {
  record_failure(Failure::assertion, expression, file, line, function);
  __trap();
}
