// Arithmetic with directed rounding: the nearest result, moved by a step where the exact one lies
// beyond it. The operands are scaled first, so that the difference cannot underflow.

#pragma clang fp contract(off)

enum Rounding { rn, rz, ru, rd };

// `excess` has the sign of the exact result minus `nearest`.
template <class T> LOCAL T directed(Rounding mode, T nearest, T excess) {
  bool up = mode == ru || (mode == rz && nearest < 0),
       down = mode == rd || (mode == rz && nearest > 0);
  if (up && excess > 0)
    return nextafter(nearest, (T)INFINITY);
  return down && excess < 0 ? nextafter(nearest, -(T)INFINITY) : nearest;
}

template <class T> LOCAL T sum_error(T x, T y) {
  T sum = x + y, moved = sum - x;
  return (x - (sum - moved)) + (y - moved);
}

template <class T> LOCAL bool is_ordinary(T x) { return isfinite(x) && x != 0; }

template <class T> LOCAL T rounded_fma(Rounding mode, T x, T y, T z) {
  // Rounding down, a sum that cancels is -0.
  T nearest = mode == rd ? -fma(-x, y, -z) : fma(x, y, z);
  if (!is_ordinary(x) || !is_ordinary(y) || !isfinite(z))
    return nearest;
  if (isinf(nearest))
    return directed(mode, nearest, -nearest);
  int x_exponent, y_exponent, z_exponent;
  x = frexp(x, &x_exponent), y = frexp(y, &y_exponent), z = frexp(z, &z_exponent);
  int exponent = x_exponent + y_exponent;
  if (z != 0 && z_exponent > exponent + 60)
    return directed(mode, nearest, x * y);
  // Below the product's last bit, only the sign of z matters.
  z = ldexp(z, max(z_exponent - exponent, sizeof(T) == 4 ? -80 : -160));
  T product = x * y, low = fma(x, y, -product), small = z + low, sum = product + small;
  T excess = ((sum - ldexp(nearest, -exponent)) + sum_error(product, small)) + sum_error(z, low);
  return directed(mode, nearest, excess);
}

template <class T> LOCAL T rounded_add(Rounding mode, T x, T y) {
  return rounded_fma(mode, x, (T)1, y);
}

template <class T> LOCAL T rounded_mul(Rounding mode, T x, T y) {
  return rounded_fma(mode, x, y, mode == rd ? (T)0 : -(T)0);
}

template <class T> LOCAL T rounded_div(Rounding mode, T x, T y) {
  T nearest = x / y;
  if (!is_ordinary(x) || !is_ordinary(y))
    return nearest;
  int x_exponent, y_exponent;
  x = frexp(x, &x_exponent), y = frexp(y, &y_exponent);
  return directed(mode, nearest, fma(-ldexp(nearest, y_exponent - x_exponent), y, x) * y);
}

template <class T> LOCAL T rounded_rcp(Rounding mode, T x) { return rounded_div(mode, (T)1, x); }

template <class T> LOCAL T rounded_sqrt(Rounding mode, T x) {
  T nearest = sqrt(x);
  if (!is_ordinary(nearest))
    return nearest;
  int exponent;
  T root = frexp(nearest, &exponent);
  return directed(mode, nearest, fma(-root, root, ldexp(x, -2 * exponent)));
}

// Defines name_rn and its kin for T. NVIDIA's GPUs have each as an instruction.
#define ROUNDED_IN(mode, ptx_mode, name, T, suffix, parameters, ...)                               \
  __device__ __attribute__((const)) T nvvm_##name##_##mode parameters __asm__(                     \
      "llvm.nvvm." #name "." ptx_mode "." suffix);                                                 \
  LOCAL T name##_##mode parameters {                                                               \
    if (__anywarp_target_is(__ANYWARP_NVIDIA, 0))                                                  \
      return nvvm_##name##_##mode(__VA_ARGS__);                                                    \
    return rounded_##name(mode, __VA_ARGS__);                                                      \
  }
#define ROUNDED(...)                                                                               \
  ROUNDED_IN(rz, "rz", __VA_ARGS__)                                                                \
  ROUNDED_IN(ru, "rp", __VA_ARGS__) ROUNDED_IN(rd, "rm", __VA_ARGS__)
#define ROUNDED_TYPE(T, suffix)                                                                    \
  ROUNDED(add, T, suffix, (T x, T y), x, y)                                                        \
  ROUNDED(mul, T, suffix, (T x, T y), x, y)                                                        \
  ROUNDED(div, T, suffix, (T x, T y), x, y)                                                        \
  ROUNDED(fma, T, suffix, (T x, T y, T z), x, y, z)                                                \
  ROUNDED(rcp, T, suffix, (T x), x)                                                                \
  ROUNDED(sqrt, T, suffix, (T x), x)                                                               \
  LOCAL T add_rn(T x, T y) { return x + y; }                                                       \
  LOCAL T mul_rn(T x, T y) { return x * y; }                                                       \
  LOCAL T div_rn(T x, T y) { return x / y; }                                                       \
  LOCAL T fma_rn(T x, T y, T z) { return fma(x, y, z); }                                           \
  LOCAL T rcp_rn(T x) { return 1 / x; }                                                            \
  LOCAL T sqrt_rn(T x) { return sqrt(x); }
ROUNDED_TYPE(float, "f")
ROUNDED_TYPE(double, "d")
