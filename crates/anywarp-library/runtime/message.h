// The messages of Rust kernels: a format and the bytes of its values, which the host formats.

struct Item {
  const u8 *start;
  u64 bytes;
};

INLINE u8 *put_bytes(u8 *to, const void *from, u64 bytes) {
  ROLLED for (u64 at = 0; at < bytes; at++)
    to[at] = static_cast<const u8 *>(from)[at];
  return to + bytes;
}

INLINE u8 *put_number(u8 *to, u64 number, int bytes) {
#pragma unroll
  for (int at = 0; at < bytes; at++)
    to[at] = number >> 8 * at;
  return to + bytes;
}

// Writes a record like printf's, whose first item has the kind 'r'.
PER_THREAD void print_message(const Item *, u32) __asm__("anywarp.print");
PER_THREAD void print_message(const Item *items, u32 count) {
  State &output = state();
  u64 size = 0;
  ROLLED for (u32 at = 0; at < count; at++)
    size += 6 + items[at].bytes;
  u32 start = reserve(output, sizeof(u32) + size);
  if (start == output_full)
    return count_lost(output);
  u8 *to = put_number(output.at(output.output_start + start), size, 4);
  ROLLED for (u32 at = 0; at < count; at++) {
    to = put_number(to, (at ? 's' : 'r') | 1 << 8 | items[at].bytes << 16, 6);
    to = put_bytes(to, items[at].start, items[at].bytes);
  }
  release_to_host();
  __atomic_fetch_max(&output.output_bytes, u32(start + sizeof(u32) + size), __ATOMIC_RELAXED);
}

// Fills the texts' room with as many items as fit, each after a length of two bytes.
PER_THREAD void record_panic(const Item *, u32, u32, u32) __asm__("anywarp.panic");
PER_THREAD void record_panic(const Item *items, u32 count, u32 line, u32 column) {
  State &record = state();
  if (!claim_failure(record))
    return;
  u8 *room = reinterpret_cast<u8 *>(record.texts);
  u32 used = 0, taken = 0;
  ROLLED for (; taken < count; taken++) {
    u32 bytes = items[taken].bytes < text_bytes - 1 ? items[taken].bytes : text_bytes - 1;
    if (used + 2 + bytes > sizeof record.texts)
      break;
    put_bytes(put_number(room + used, bytes, 2), items[taken].start, bytes);
    used += 2 + bytes;
  }
  record.column = column, record.items = taken;
  publish_failure(record, Failure::panic, line);
}
