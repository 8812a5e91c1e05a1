// Math on the special-function units of NVIDIA's GPUs, within the error limits of CUDA's functions
// of the same names. The PTX manual states the error of each `approx` instruction.

#include "math/fitted.h"

#define INSTRUCTION(T, name, parameters, intrinsic)                                                \
  __attribute__((const)) T name parameters __asm__("llvm.nvvm." intrinsic);
INSTRUCTION(f32, ex2, (f32), "ex2.approx.f32")
INSTRUCTION(f32, ex2_without_subnormals, (f32), "ex2.approx.ftz.f32")
INSTRUCTION(f32, lg2, (f32), "lg2.approx.f")
INSTRUCTION(f32, sine, (f32), "sin.approx.f")
INSTRUCTION(f32, cosine, (f32), "cos.approx.f")
INSTRUCTION(f32, quotient, (f32, f32), "div.approx.f")
INSTRUCTION(f32, reciprocal_root, (f32), "rsqrt.approx.f")
INSTRUCTION(f64, reciprocal_root, (f64), "rsqrt.approx.d")

#define MATH(T, name, parameters) EXPORT(T, name##_##T, parameters, "anywarp.nvidia." #name "." #T)

INLINE f32 fused(f32 a, f32 b, f32 c) { return __builtin_elementwise_fma(a, b, c); }

// 2^n 2^r, where n is the exponent of a normal number and r is the rest of x log2(e). So r is at
// most 1/2 in magnitude unless the result is near a limit, which the one product then rounds to or
// passes.
MATH(f32, exp, (f32 x)) {
  constexpr Constant<f32> log2_e = Fitted<f32>::log2_e;
  static_assert(log2_e.error > 0, "an infinite x must not give inf - inf");
  // A sum with this is whole, and has the biased n in its low bits.
  constexpr f32 shift = 0x1.8p23f + Format<f32>::bias;
  f32 shifted = fused(x, log2_e.value, shift);
  shifted = __builtin_elementwise_maximumnum(shifted, shift - 126);
  shifted = __builtin_elementwise_minimumnum(shifted, shift + 127);
  f32 r = fused(x, log2_e.error, fused(x, log2_e.value, shift - shifted));
  return ex2_without_subnormals(r) * from_bits<f32>(to_bits(shifted) << Format<f32>::fraction_bits);
}

MATH(f32, exp2, (f32 x)) { return ex2(x); }
MATH(f32, rsqrt, (f32 x)) { return reciprocal_root(x); }
MATH(f64, rsqrt, (f64 x)) { return reciprocal_root(x); }

MATH(f32, fast_exp, (f32 x)) { return ex2(x * Fitted<f32>::log2_e.value); }
MATH(f32, fast_exp10, (f32 x)) { return ex2(x * f32(3.32192809488736234787)); }
MATH(f32, fast_log, (f32 x)) { return lg2(x) * Fitted<f32>::ln2.value; }
MATH(f32, fast_log2, (f32 x)) { return lg2(x); }
MATH(f32, fast_log10, (f32 x)) { return lg2(x) * Fitted<f32>::log10_2.value; }
MATH(f32, fast_sin, (f32 x)) { return sine(x); }
MATH(f32, fast_cos, (f32 x)) { return cosine(x); }
MATH(f32, fast_tan, (f32 x)) { return quotient(sine(x), cosine(x)); }
MATH(f32, fast_pow, (f32 x, f32 y)) { return ex2(y * lg2(x)); }
MATH(f32, fast_divide, (f32 x, f32 y)) { return quotient(x, y); }
