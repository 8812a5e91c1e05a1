// Each operation on packed integers, against the same one done field by field. A kernel counts the
// differences. Its arguments mix random fields with those at and near the limits.
//
// run: --kernel simd --grid 1 --block 64 -- zeros:64 1
// expect: wrong = 0*64
// run: --kernel dpx --grid 1 --block 64 -- zeros:64 2
// expect: wrong = 0*64
// run: --kernel dot_products --grid 1 --block 1 -- zeros:8 0x80ff027f 0x0381fe05
// expect: out = 384 34688 68221 8391037 -178692 181500 4131068 16167

__device__ unsigned draw(unsigned &state) {
  unsigned random = state = state * 1664525 + 1013904223, choices = random * 0x9e3779b9 >> 8;
  const unsigned long long edges = 0xfffe81807f7e0100;
  unsigned word = 0;
  for (int i = 0; i < 32; i += 8, choices >>= 5)
    word |= ((choices & 24 ? unsigned(edges >> 8 * (choices & 7)) : random >> i) & 255) << i;
  return word;
}

struct Fields {
  int a, b, c, low, high;
  __device__ int clamp(int x) const { return x < low ? low : x > high ? high : x; }
};

// Packs `rule`'s results for the fields, or adds them up.
template <int Bits, bool Signed, bool Adds = false, class Rule>
__device__ unsigned by_field(unsigned a, unsigned b, unsigned c, Rule rule) {
  const int size = 1 << Bits, low = Signed ? -size / 2 : 0;
  unsigned result = 0;
  for (int at = 0; at < 32; at += Bits) {
    auto field = [=](unsigned word) { return int(((word >> at) - low) % size) + low; };
    unsigned value = rule(Fields{field(a), field(b), field(c), low, low + size - 1});
    result += Adds ? value : value % size << at;
  }
  return result;
}

#define RULE(...) [](Fields f) { return __VA_ARGS__; }
#define BOTH(name, arguments, is_signed, adds, ...)                                                \
  count += name##2 arguments != by_field<16, is_signed, adds>(a, b, 0, RULE(__VA_ARGS__));         \
  count += name##4 arguments != by_field<8, is_signed, adds>(a, b, 0, RULE(__VA_ARGS__));
#define UNARY(name, ...) BOTH(name, (a), true, false, __VA_ARGS__)
#define BINARY(name, is_signed, ...) BOTH(name, (a, b), is_signed, false, __VA_ARGS__)
#define SIGNS(name, ...) BINARY(name##s, true, __VA_ARGS__) BINARY(name##u, false, __VA_ARGS__)
#define ORDER(name, test) SIGNS(__vcmp##name, -(f.a test f.b)) SIGNS(__vset##name, f.a test f.b)

__global__ void simd(int *wrong, unsigned seed) {
  unsigned state = seed + threadIdx.x * 7919, count = 0;
#pragma unroll 1
  for (int round = 0; round < 8; round++) {
    unsigned a = draw(state), b = draw(state);
    b = round % 4 ? b : a ^ (b & 0x01000000);
    UNARY(__vabs, abs(f.a)) UNARY(__vabsss, f.clamp(abs(f.a)))
    UNARY(__vneg, -f.a) UNARY(__vnegss, f.clamp(-f.a))
    BINARY(__vadd, false, f.a + f.b) BINARY(__vsub, false, f.a - f.b)
    BINARY(__vaddss, true, f.clamp(f.a + f.b)) BINARY(__vaddus, false, f.clamp(f.a + f.b))
    BINARY(__vsubss, true, f.clamp(f.a - f.b)) BINARY(__vsubus, false, f.clamp(f.a - f.b))
    SIGNS(__vavg, (f.a + f.b + (f.a + f.b >= 0)) >> 1) BINARY(__vhaddu, false, (f.a + f.b) / 2)
    SIGNS(__vmax, max(f.a, f.b)) SIGNS(__vmin, min(f.a, f.b)) SIGNS(__vabsdiff, abs(f.a - f.b))
    BOTH(__vsads, (a, b), true, true, abs(f.a - f.b))
    BOTH(__vsadu, (a, b), false, true, abs(f.a - f.b))
    BINARY(__vcmpeq, false, -(f.a == f.b)) BINARY(__vseteq, false, f.a == f.b)
    BINARY(__vcmpne, false, -(f.a != f.b)) BINARY(__vsetne, false, f.a != f.b)
    ORDER(gt, >) ORDER(ge, >=) ORDER(lt, <) ORDER(le, <=)
  }
  wrong[threadIdx.x] = count;
}

#define HALVES(found, is_signed, ...)                                                              \
  count += found != by_field<16, is_signed>(a, b, c, RULE(__VA_ARGS__));
#define DPX(of, test)                                                                              \
  count += __vi##of##3_u32(a, b, c) != of(a, of(b, c));                                            \
  count += __vi##of##3_s32(a, b, c) != of(x, of(y, z));                                            \
  count += __viadd##of##_u32(a, b, c) != of(a + b, c);                                             \
  count += __viadd##of##_s32(a, b, c) != of(int(a + b), z);                                        \
  count += __vi##of##_s32_relu(a, b) != max(0, of(x, y));                                          \
  count += __vi##of##3_s32_relu(a, b, c) != max(0, of(x, of(y, z)));                               \
  count += __viadd##of##_s32_relu(a, b, c) != max(0, of(int(a + b), z));                           \
  count += __vib##of##_s32(a, b, &low) != of(x, y) || low != (x test y);                           \
  count += __vib##of##_u32(a, b, &low) != of(a, b) || low != (a test b);                           \
  HALVES(__vi##of##3_u16x2(a, b, c), false, of(f.a, of(f.b, f.c)))                                 \
  HALVES(__vi##of##3_s16x2(a, b, c), true, of(f.a, of(f.b, f.c)))                                  \
  HALVES(__viadd##of##_u16x2(a, b, c), false, of(int(ushort(f.a + f.b)), f.c))                     \
  HALVES(__viadd##of##_s16x2(a, b, c), true, of(int(short(f.a + f.b)), f.c))                       \
  HALVES(__vi##of##_s16x2_relu(a, b), true, max(0, of(f.a, f.b)))                                  \
  HALVES(__vi##of##3_s16x2_relu(a, b, c), true, max(0, of(f.a, of(f.b, f.c))))                     \
  HALVES(__viadd##of##_s16x2_relu(a, b, c), true, max(0, of(int(short(f.a + f.b)), f.c)))          \
  HALVES(__vib##of##_s16x2(a, b, &high, &low), true, of(f.a, f.b))                                 \
  HALVES((high << 16 | low), true, f.a test f.b)                                                   \
  HALVES(__vib##of##_u16x2(a, b, &high, &low), false, of(f.a, f.b))                                \
  HALVES((high << 16 | low), false, f.a test f.b)

__global__ void dpx(int *wrong, unsigned seed) {
  unsigned state = seed + threadIdx.x * 7919, count = 0;
#pragma unroll 1
  for (int round = 0; round < 4; round++) {
    unsigned a = draw(state), b = round ? draw(state) : a, c = draw(state);
    int x = a, y = b, z = c;
    bool high, low;
    DPX(max, >=) DPX(min, <=)
  }
  wrong[threadIdx.x] = count;
}

__global__ void dot_products(int *out, unsigned a, unsigned b) {
  char4 bytes = make_char4(b, b >> 8, b >> 16, b >> 24);
  out[0] = __dp4a(int(a), int(b), 10);
  out[1] = __dp4a(a, b, 266u);
  out[2] = __dp2a_lo(int(a), int(b), 0);
  out[3] = __dp2a_lo(a, b, 0u);
  out[4] = __dp2a_hi(int(a), int(b), 0);
  out[5] = __dp2a_hi(a, b, 0u);
  out[6] = __dp2a_hi(make_short2(a >> 16, a), bytes, 0);
  out[7] = __dp4a(bytes, bytes, 0);
}
