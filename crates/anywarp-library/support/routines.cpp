// The routines that LLVM's code generator may call on x86-64-v2 and later, and on AArch64.
//
// Nothing here may itself compile to a call outside this file. Rounding is to nearest, ties to
// even.

using u8 = unsigned char;
using u64 = unsigned long;
using i128 = __int128;
using u128 = unsigned __int128;

namespace {

typedef u8 Chunk __attribute__((vector_size(16), aligned(1)));

int bit_length(u128 x) { return 128 - __builtin_clzg(x, 128); }

// Shifts right, and sets the lowest bit if any bit was lost.
u128 shift_sticky(u128 x, int count) {
  return count >= 128 ? x != 0 : x >> count | (x >> count << count != x);
}

// A finite value: magnitude * 2^exponent.
struct Exact {
  bool negative;
  u128 magnitude;
  int exponent;
};

template <class T, class Bits, int fraction_bits> struct Format {
  using Type = T;
  static constexpr int width = 8 * sizeof(T), bias = (1 << (width - fraction_bits - 2)) - 1;
  static constexpr int least_exponent = 1 - bias - fraction_bits;
  static constexpr u64 sign = 1ul << (width - 1), implicit_bit = 1ul << fraction_bits;
  static constexpr u64 infinity = sign - implicit_bit;

  static u64 bits(T x) { return __builtin_bit_cast(Bits, x); }
  static T with_sign(bool negative, u64 bits) {
    return __builtin_bit_cast(T, Bits(bits | (negative ? sign : 0)));
  }
  static bool is_finite(T x) { return (bits(x) & ~sign) < infinity; }
  // The fraction field, at the top of a word. It is zero for an infinity but not for a NaN.
  static u64 payload(T x) { return bits(x) << (64 - fraction_bits); }
  static T non_finite(bool negative, u64 payload) {
    u64 quiet = payload ? implicit_bit / 2 : 0;
    return with_sign(negative, infinity | quiet | payload >> (64 - fraction_bits));
  }

  static Exact unpack(T x) {
    int field = (bits(x) & ~sign) >> fraction_bits;
    u64 magnitude = bits(x) % implicit_bit + (field ? implicit_bit : 0);
    return {bits(x) >= sign, magnitude, least_exponent + (field ? field - 1 : 0)};
  }

  static T round(Exact x) {
    if (x.magnitude == 0)
      return with_sign(x.negative, 0);
    int exponent = x.exponent + bit_length(x.magnitude) - (fraction_bits + 1);
    exponent = exponent < least_exponent ? least_exponent : exponent;
    if (exponent > bias - fraction_bits)
      return with_sign(x.negative, infinity);
    // Keep two more bits than the result has: a half, and whether anything lies below it.
    int drop = exponent - 2 - x.exponent;
    u64 kept = drop > 0 ? shift_sticky(x.magnitude, drop) : x.magnitude << -drop;
    u64 rounded = (kept + 1 + (kept >> 2 & 1)) >> 2;
    // The implicit bit, and a carry out of the fraction, each add one to the exponent field.
    return with_sign(x.negative, (u64(exponent - least_exponent) << fraction_bits) + rounded);
  }
};

using Half = Format<_Float16, unsigned short, 10>;
using Brain = Format<__bf16, unsigned short, 7>;
using Single = Format<float, unsigned, 23>;
using Double = Format<double, u64, 52>;

template <class To, class From> typename To::Type convert(typename From::Type x) {
  Exact exact = From::unpack(x);
  return From::is_finite(x) ? To::round(exact) : To::non_finite(exact.negative, From::payload(x));
}

u128 magnitude(i128 x) { return x < 0 ? -u128(x) : x; }
i128 with_sign(bool negative, u128 x) { return negative ? -x : x; }

// Truncates and saturates, and gives 0 for NaN.
template <class From> u128 to_integer(typename From::Type x, bool is_signed) {
  Exact exact = From::unpack(x);
  if ((!From::is_finite(x) && From::payload(x)) || (exact.negative && !is_signed))
    return 0;
  if (!From::is_finite(x) || bit_length(exact.magnitude) + exact.exponent > 128 - is_signed)
    return (~u128(0) >> is_signed) + exact.negative;
  int n = exact.exponent;
  return with_sign(exact.negative, n >= 0    ? exact.magnitude << n
                                   : n > -64 ? exact.magnitude >> -n
                                             : 0);
}

struct Division {
  u128 quotient, remainder;
};

// A zero divisor gives portable IR's results.
Division divide(u128 x, u128 y) {
  if (y == 0)
    return {~u128(0), x};
  if ((x | y) >> 64 == 0)
    return {u64(x) / u64(y), u64(x) % u64(y)};
  u128 quotient = 0;
  for (int shift = bit_length(x) - bit_length(y); shift >= 0; shift--) {
    bool fits = x >= y << shift;
    quotient = quotient << 1 | fits;
    x -= fits ? y << shift : 0;
  }
  return {quotient, x};
}

template <class T> T integer_power(T x, int n) {
  T result = 1;
  for (unsigned rest = n < 0 ? -unsigned(n) : n; rest; rest >>= 1, x *= x)
    result *= rest & 1 ? x : 1;
  return n < 0 ? 1 / result : result;
}

} // namespace

extern "C" {

void *memmove(void *destination, const void *source, u64 size) {
  u8 *to = static_cast<u8 *>(destination);
  const u8 *from = static_cast<const u8 *>(source);
  if (u64(to) - u64(from) >= size) {
    for (; size >= 16; size -= 16, to += 16, from += 16)
      *(Chunk *)to = *(const Chunk *)from;
#pragma clang loop vectorize(disable) unroll(disable)
    while (size--)
      *to++ = *from++;
  } else {
    for (; size >= 16; size -= 16)
      *(Chunk *)(to + size - 16) = *(const Chunk *)(from + size - 16);
#pragma clang loop vectorize(disable) unroll(disable)
    while (size--)
      to[size] = from[size];
  }
  return destination;
}

void *memcpy(void *, const void *, u64) __attribute__((alias("memmove")));

void *memset(void *destination, int byte, u64 size) {
  for (u64 i = 0; i < size; i++)
    static_cast<u8 *>(destination)[i] = byte;
  return destination;
}

int memcmp(const void *left, const void *right, u64 size) {
  for (u64 i = 0; i < size; i++)
    if (int difference = static_cast<const u8 *>(left)[i] - static_cast<const u8 *>(right)[i])
      return difference;
  return 0;
}

int bcmp(const void *, const void *, u64) __attribute__((alias("memcmp")));

// The product is exact in double. Rounding the sum to odd makes the second rounding harmless.
float fmaf(float x, float y, float z) {
  double product = double(x) * y, sum = product + z, moved = sum - product;
  double error = (product - (sum - moved)) + (z - moved);
  u64 bits = Double::bits(sum);
  if (Double::is_finite(sum) && error != 0 && bits % 2 == 0)
    bits += (error > 0) == (sum > 0) ? 1 : -1;
  return __builtin_bit_cast(double, bits);
}

double fma(double x, double y, double z) {
  if (!Double::is_finite(x) || !Double::is_finite(y) || x == 0 || y == 0)
    return x * y + z;
  if (!Double::is_finite(z))
    return z + z;
  Exact a = Double::unpack(x), b = Double::unpack(y), c = Double::unpack(z);
  Exact product = {a.negative != b.negative, a.magnitude * b.magnitude, a.exponent + b.exponent};
  if (z == 0)
    return Double::round(product);
  // At 126 bits each term ends in 20 zeros, so bits are lost only where little can cancel.
  auto widen = [](Exact x) -> Exact {
    int shift = 126 - bit_length(x.magnitude);
    return {x.negative, x.magnitude << shift, x.exponent - shift};
  };
  a = widen(product), b = widen(c);
  if (a.exponent < b.exponent || (a.exponent == b.exponent && a.magnitude < b.magnitude))
    c = a, a = b, b = c;
  u128 aligned = shift_sticky(b.magnitude, a.exponent - b.exponent);
  a.magnitude += with_sign(a.negative != b.negative, aligned);
  return a.magnitude == 0 ? 0 : Double::round(a);
}

float __powisf2(float x, int n) { return integer_power(x, n); }
double __powidf2(double x, int n) { return integer_power(x, n); }

float __extendhfsf2(_Float16 x) { return convert<Single, Half>(x); }
double __extendhfdf2(_Float16 x) { return convert<Double, Half>(x); }
float __extendbfsf2(__bf16 x) { return convert<Single, Brain>(x); }
_Float16 __truncsfhf2(float x) { return convert<Half, Single>(x); }
_Float16 __truncdfhf2(double x) { return convert<Half, Double>(x); }
__bf16 __truncsfbf2(float x) { return convert<Brain, Single>(x); }
__bf16 __truncdfbf2(double x) { return convert<Brain, Double>(x); }

#define INTEGER_CONVERSIONS(mode, Float)                                                           \
  i128 __fix##mode##ti(Float::Type x) { return to_integer<Float>(x, true); }                       \
  u128 __fixuns##mode##ti(Float::Type x) { return to_integer<Float>(x, false); }                   \
  Float::Type __floatti##mode(i128 x) { return Float::round({x < 0, magnitude(x), 0}); }           \
  Float::Type __floatunti##mode(u128 x) { return Float::round({false, x, 0}); }
INTEGER_CONVERSIONS(hf, Half)
INTEGER_CONVERSIONS(sf, Single)
INTEGER_CONVERSIONS(df, Double)

u128 __udivti3(u128 x, u128 y) { return divide(x, y).quotient; }
u128 __umodti3(u128 x, u128 y) { return divide(x, y).remainder; }
i128 __divti3(i128 x, i128 y) {
  return with_sign(y != 0 && (x < 0) != (y < 0), divide(magnitude(x), magnitude(y)).quotient);
}
i128 __modti3(i128 x, i128 y) {
  return with_sign(x < 0, divide(magnitude(x), magnitude(y)).remainder);
}

} // extern "C"
