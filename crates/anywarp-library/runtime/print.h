// printf: copies the format and the arguments into one record, which the host formats.

// One entry of the `%types` of `anywarp.printf`.
struct ArgumentType {
  // 'i', 'f' or 'p', or 0 after the last argument.
  u8 kind;
  u8 element_bytes, lanes;
};

// Writes the bytes that fit below `limit`, and counts them all.
struct Writer {
  u8 *start;
  u64 limit, size;

  PER_THREAD void put(const void *from, u64 bytes) {
    if (size < limit)
      __builtin_memcpy(start + size, from, bytes < limit - size ? bytes : limit - size);
    size += bytes;
  }

  INLINE void put_item(u8 kind, u8 element_bytes, u64 count, const void *elements) {
    u64 header = kind | element_bytes << 8 | count << 16;
    put(&header, 6);
    put(elements, count * element_bytes);
  }

  // With a precision, the text need not end in a NUL.
  INLINE void put_text(const char *text, u64 precision) {
    u64 length = 0;
    ROLLED while (length < precision && text[length])
      length++;
    put_item('s', 1, length, text);
  }
};

struct Arguments {
  const u8 *values;
  // Null if only the format says what was passed.
  const ArgumentType *types;
  u64 offset;
  int taken;

  // Gives the next argument's address and sets `type`, which starts as the format's guess.
  INLINE const u8 *take(ArgumentType &type) {
    if (!values || (types && !types[taken].kind))
      return nullptr;
    if (types)
      type = types[taken];
    u64 room = 1;
    ROLLED while (room < u64(type.element_bytes) * type.lanes)
      room *= 2;
    offset = ((offset + room - 1) & -room) + room;
    taken++;
    return values + offset - room;
  }
};

INLINE bool is_digit(char c) { return c >= '0' && c <= '9'; }

template <int size> INLINE bool is_one_of(char c, const char (&set)[size]) {
  bool found = false;
#pragma unroll
  for (int i = 0; i < size - 1; i++)
    found |= c == set[i];
  return found;
}

constexpr u64 no_precision = ~u64(0);

// Writes the record's items, and returns how many arguments they hold.
static PER_THREAD int write_items(Writer &writer, const char *format, Arguments arguments) {
  writer.put_text(format, no_precision);
  bool in_conversion = false, in_precision = false, is_long = false;
  u64 precision = no_precision;
  ROLLED for (char c; (c = *format); format++) {
    if (!in_conversion) {
      in_conversion = c == '%', in_precision = is_long = false, precision = no_precision;
    } else if (c == '%') {
      in_conversion = false;
    } else if (c == '.') {
      in_precision = true, precision = 0;
    } else if (is_digit(c)) {
      // No record is long enough for more digits to matter.
      if (in_precision && precision >> 32 == 0)
        precision = 10 * precision + (c - '0');
    } else if (is_one_of(c, "-+ #'vhljztL")) {
      in_precision = false, is_long |= is_one_of(c, "ljztL");
    } else {
      ArgumentType type = is_one_of(c, "aAeEfFgG") ? ArgumentType{'f', 8, 1}
                          : is_one_of(c, "spn")    ? ArgumentType{'p', 8, 1}
                          : is_long && c != 'c'    ? ArgumentType{'i', 8, 1}
                                                   : ArgumentType{'i', 4, 1};
      const u8 *value = arguments.take(type);
      if (!value)
        break;
      const char *text = nullptr;
      if (c == 's' && type.kind == 'p')
        __builtin_memcpy(&text, value, sizeof text);
      if (text)
        writer.put_text(text, precision);
      else
        writer.put_item(type.kind == 'f' ? 'f' : 'i', type.element_bytes, type.lanes, value);
      if (c == '*' && in_precision) {
        int given = -1;
        if (type.kind == 'i' && type.element_bytes >= sizeof given)
          __builtin_memcpy(&given, value, sizeof given);
        precision = given < 0 ? no_precision : given;
      }
      in_conversion = c == '*';
    }
  }
  return arguments.taken;
}

constexpr u32 output_full = ~u32(0);
// Each running thread may add one small record to a count that has just passed the room. With these
// it would take two million of them to make the count wrap.
constexpr u64 most_room = 1u << 31, small_record_bytes = 1024;

// Gives the offset of `size` bytes of output, or `output_full`. Once the output is full it stays so
// until the host empties it, so the records have no gaps.
INLINE u32 reserve(State &output, u64 size) {
  u64 room = output.output_end - output.output_start;
  room = room < most_room ? room : most_room;
  u32 *requested = &output.output_requested, start = __atomic_load_n(requested, __ATOMIC_RELAXED);
  // Of the threads that compare and exchange together one succeeds, so a GPU's n threads would make
  // n * n attempts.
  if (start <= room && size <= small_record_bytes)
    start = __atomic_fetch_add(requested, u32(size), __ATOMIC_RELAXED);
  else
    while (start <= room &&
           !__atomic_compare_exchange_n(requested, &start,
                                        start + size > room ? room + 1 : start + size, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
  return start + size > room ? output_full : start;
}

INLINE void count_lost(State &output) {
  if (__atomic_add_fetch(&output.lost_records[0], 1, __ATOMIC_RELAXED) == 0)
    __atomic_fetch_add(&output.lost_records[1], 1, __ATOMIC_RELAXED);
}

PER_THREAD int print(const char *, const u8 *, const ArgumentType *) __asm__("anywarp.printf");
PER_THREAD int print(const char *format, const u8 *values, const ArgumentType *types) {
  if (!format)
    return -1;
  State &output = state();
  Writer measure = {};
  int count = write_items(measure, format, {values, types});
  u64 size = sizeof(u32) + measure.size;
  u32 start = reserve(output, size);
  if (start == output_full) {
    count_lost(output);
    return -2;
  }
  // The limit holds even if another thread has lengthened a text meanwhile.
  Writer writer = {output.at(output.output_start + start), size};
  writer.put(&measure.size, sizeof(u32));
  write_items(writer, format, {values, types});
  release_to_host();
  __atomic_fetch_max(&output.output_bytes, u32(start + size), __ATOMIC_RELAXED);
  return count;
}
